import { call } from "../api/client.js";
import { watchTelemetry } from "../api/telemetry.js";
import { holderOf } from "../queue/lease-view.js";
import { card, facts, section } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h, renderer, setText, setVariables } from "../ui/dom.js";
import { dotted, memorySize, moment, words } from "../ui/format.js";
import { keyedList } from "../ui/keyed-list.js";
import { memoryChart } from "./memory-chart.js";

/** @typedef {import("../api/types.js").Worker & {id: string}} Worker */

const PEAKS = [
  ["process_tree_peak_bytes", "Processes, at the peak"],
  ["engine_peak_bytes", "Tensors, at the peak"],
  ["footprint_peak_bytes", "Footprint, at the peak"],
  ["system_total_bytes", "This machine"],
];

/** @param {import("../api/types.js").Run | null} run */
function lastRun(run) {
  if (!run) return [h("p", { class: "muted" }, "No job has run yet.")];
  const known = PEAKS.flatMap(([key, name], series) =>
    run.memory[key] ? [{ name, series, bytes: run.memory[key] ?? 0 }] : []
  );
  const top = Math.max(...known.map(({ bytes }) => bytes));
  const bars = known.map(({ name, series, bytes }) =>
    setVariables(h("li", { class: `series-${series}` }, name, h("b", {}, memorySize(bytes))), { share: bytes / top })
  );
  const { model, engine, engine_version: version, device, quantization } = run.identity;
  return [
    h("p", {}, dotted(words(run.kind), model, run.status, moment(run.updated_at))),
    h("ul", { class: "bar-chart", "aria-label": "Memory of the last job" }, ...bars),
    h(
      "small",
      {},
      dotted(engine && `${engine} ${version} on ${device}`, quantization && `quantisation: ${quantization}`),
    ),
  ];
}

/** @param {Worker} worker */
function workerRow({ model }) {
  const about = h("small");
  const unload = button("Unload", () => call("POST", "/v1/models/unload", { model }), { look: "small" });
  return {
    element: h("li", {}, h("div", { class: "about" }, h("span", { class: "line" }, model), about), unload),
    /** @param {Worker} worker */
    update: ({ engine, device, state, resident_bytes: bytes }) =>
      setText(about, dotted(state, `${engine} on ${device}`, memorySize(bytes))),
  };
}

/** Memory now and in the last job, the loaded models, and the lease. */
export function memorySections() {
  const chart = memoryChart();
  const available = h("small");
  const last = card();
  const showLast = renderer(last, lastRun);
  const workers = h("ul", { class: "rows" });
  const showWorkers = keyedList(workers, workerRow);
  const noWorker = card(h("p", { class: "muted" }, "None. A model loads when a job needs it."));
  const lease = card();
  const showLeases = renderer(
    lease,
    (/** @type {string[][]} */ leases) =>
      leases.length ? leases.map(([holder, file]) => facts([["Now", holder], ["Lock file", file]])) : [
        h(
          "p",
          { class: "muted" },
          "None is in use. Kinevox takes turns on a GPU with other programs through a lock file; a CPU needs none.",
        ),
      ],
  );

  watchTelemetry(chart.element, (telemetry) => {
    const { process_tree_bytes: processes, system_available_bytes: free, system_total_bytes: total } = telemetry.memory;
    const tensors = telemetry.workers.reduce((sum, worker) => sum + worker.engine_active_bytes, 0);
    chart.add(telemetry.sampled_at, [processes, tensors]);
    setText(
      available,
      `${memorySize(free)} of ${memorySize(total)} is available. Tensors are on the device that computes.`,
    );
    showLast(telemetry.last);
    const loaded = telemetry.workers.filter((worker) => worker.model);
    showWorkers(loaded.map((worker) => ({ ...worker, id: `${worker.pid} ${worker.model}` })));
    noWorker.hidden = loaded.length > 0;
    showLeases(telemetry.leases.map((each) => [holderOf(each), each.file]));
  });
  return [
    section("Memory now", card(chart.element, available)),
    section("The last job", last),
    section("Loaded models", workers, noWorker),
    section("The lease", lease),
  ];
}
