import { watchTelemetry } from "../api/telemetry.js";
import { h, renderer } from "../ui/dom.js";
import { count, dotted } from "../ui/format.js";
import { icon } from "../ui/icon.js";

/** @param {import("../api/types.js").Lease} lease */
export function holderOf({ status, owner, waiters }) {
  if (status === "idle") return "Kinevox is not using the GPU";
  const name = status === "held" ? "Kinevox" : owner?.product ?? "Another program";
  const pid = status === "waiting" && owner?.pid ? ` (pid ${owner.pid})` : "";
  return dotted(`${name}${pid} holds the GPU`, owner?.workload, waiters > 0 && `${count(waiters, "job")} waiting`);
}

/** Who holds the GPU. */
export function leaseView() {
  const element = h("div", { class: "leases", role: "status" });
  const show = renderer(
    element,
    (/** @type {string[][]} */ lines) =>
      lines.map(([status, text]) => h("span", { class: `chip ${status}` }, icon("chip"), text)),
  );
  watchTelemetry(element, ({ leases }) => {
    show(leases.length ? leases.map((lease) => [lease.status, holderOf(lease)]) : [["idle", "No GPU is in use"]]);
  });
  return element;
}
