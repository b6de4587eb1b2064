import { statusOf, titleOf } from "../api/job-words.js";
import { cancel, isUnfinished, jobs, pull } from "../api/jobs.js";
import { facts, notice, setProgress } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h, renderer, setText } from "../ui/dom.js";
import { fileSize, memorySize } from "../ui/format.js";
import { icon } from "../ui/icon.js";

/** @typedef {import("../api/types.js").Model} Model */

/** @param {Model} model */
function licence({ license }) {
  if (!license) return null;
  const link = { href: license.url, target: "_blank", rel: "noreferrer" };
  const name = license.url.startsWith("https://") ? h("a", link, license.name) : license.name;
  return h("small", {}, "Licence: ", name, license.note && `. ${license.note}`);
}

/** @param {Model} model */
function describeModel(model) {
  const disk = model.on_disk ? model.disk_bytes : model.download_bytes;
  const costs = facts([
    ["Disk", disk ? fileSize(disk) : null],
    ["Memory", model.memory_bytes ? `About ${memorySize(model.memory_bytes)}` : null],
    ["Engine", model.device && `${model.backend} on ${model.device}`],
  ]);
  return [
    model.description && h("p", {}, model.description),
    costs,
    licence(model),
    !model.runnable && notice("warning", `It cannot run here: ${model.reason}.`),
    model.quality_warning && h("small", {}, model.quality_warning),
  ];
}

/**
 * A model, with its costs, its terms and its download.
 * @param {Model} model
 * @returns {import("../ui/keyed-list.js").Row<Model>}
 */
export function modelRow(model) {
  const about = h("div", { class: "about" });
  const showAbout = renderer(about, describeModel);
  const bar = h("progress", { "aria-label": `Download of ${model.id}` });
  const status = h("small", { class: "status" });
  const download = h("div", { class: "download" }, bar, status);
  const errors = h("div", { class: "notices", "aria-live": "polite" });
  const showError = renderer(
    errors,
    (/** @type {string | undefined} */ message) => [message && notice("error", message)],
  );

  const control = h("div", { class: "actions" });
  const showControl = renderer(control, (/** @type {{state: string, job?: string}} */ { state, job }) => {
    if (state === "ready") return [h("span", { class: "chip held" }, icon("check"), "Ready")];
    if (state === "stored") return [h("span", { class: "chip" }, "On disk")];
    if (job) return [button("Pause", () => cancel(job), { icon: "pause", look: "small" })];
    const label = state === "paused" ? "Resume" : model.runnable ? "Download" : "Download anyway";
    return [button(label, () => pull(model.id), { icon: "download", look: model.runnable ? "small" : "small quiet" })];
  });

  let fraction = model.download_bytes ? model.disk_bytes / model.download_bytes : 0;
  return {
    element: h(
      "li",
      { class: "card model", "data-model": model.id },
      h("header", {}, h("h3", {}, model.id), control),
      about,
      download,
      errors,
    ),
    update(latest) {
      model = latest;
      showAbout(model);
      const pulls = jobs.value?.filter((job) => job.kind === "pull" && titleOf(job) === model.id) ?? [];
      const active = pulls.find(isUnfinished);
      const paused = !active && !model.on_disk && (model.disk_bytes > 0 || pulls[0]?.status === "cancelled");
      fraction = active?.progress?.fraction ?? fraction;
      download.hidden = !active && !paused;
      setProgress(bar, fraction);
      setText(status, active ? statusOf(active) : "Paused. What has arrived is kept.");
      showError(!active && !model.on_disk && pulls[0]?.status === "failed" ? pulls[0].error?.message : undefined);
      const state = active
        ? "pulling"
        : model.on_disk
        ? model.runnable ? "ready" : "stored"
        : paused
        ? "paused"
        : "absent";
      showControl({ state, job: active?.id });
    },
  };
}
