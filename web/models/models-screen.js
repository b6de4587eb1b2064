import { models } from "../api/catalog.js";
import { get } from "../api/client.js";
import { jobs, pull } from "../api/jobs.js";
import { Form } from "../form/form.js";
import { formElement, submitButton } from "../form/form-element.js";
import { textField } from "../form/inputs.js";
import { recentJobs } from "../queue/recent-jobs.js";
import { actions, facts, screen, section } from "../ui/blocks.js";
import { h, renderer } from "../ui/dom.js";
import { count, fileSize, memorySize } from "../ui/format.js";
import { keyedList } from "../ui/keyed-list.js";
import { modelRow } from "./model-row.js";

/** @typedef {import("../api/types.js").Model} Model */

const GROUPS = [["speech", "Speech"], ["video", "Video"], ["image", "Images"]];
const HELPERS = [["transcription", "For transcripts and checking speech"], ["control", "For control videos"]];

function machine() {
  const element = h("section", { class: "card machine-facts", "aria-label": "This machine" });
  const show = renderer(element, (/** @type {[string, string, string?][]} */ rows) => [facts(rows)]);
  /** @type {import("../api/types.js").Runtime["hardware"] | undefined} */
  let hardware;
  const update = () => {
    const abilities = GROUPS.map(([kind, title]) => {
      const own = models.value?.filter((model) => model.kind === kind) ?? [];
      const runs = own.filter((model) => model.runnable);
      const devices = [...new Set(runs.map((model) => model.device))].join(" and ");
      const verdict = runs.length ? `Runs on ${devices}` : own.length ? "Cannot run here" : "Not served";
      return /** @type {[string, string, string]} */ ([
        title,
        verdict,
        `${runs.length} of ${count(own.length, "model")}`,
      ]);
    });
    const disk = hardware?.free_disk_bytes ? `${fileSize(hardware.free_disk_bytes)} of disk free` : undefined;
    show(models.value ? [["Memory", hardware ? memorySize(hardware.memory_bytes) : "…", disk], ...abilities] : []);
  };
  models.watch(async () => {
    update();
    hardware = await get("/v1/runtime").then((runtime) => runtime.hardware, () => hardware);
    update();
  });
  return element;
}

function welcome() {
  const element = h(
    "div",
    { class: "welcome" },
    h("h2", {}, "Welcome to Kinevox"),
    h(
      "p",
      {},
      "It makes speech, video and images on this machine. Download a model to begin: a small voice takes seconds.",
    ),
  );
  models.watch((all) => element.hidden = !all || all.some((model) => model.on_disk));
  return element;
}

function byName() {
  const form = new Form();
  const start = async () => {
    await pull(form.request().model);
    form.set({ model: "" });
  };
  const name = textField(form, "model", "A Piper voice or a hub id", {
    placeholder: "en_GB-cori-high",
    required: "Name what to download.",
    hint: "Licences differ by voice, and some forbid commercial use.",
  });
  const unlisted = recentJobs(
    (job) => job.kind === "pull" && !models.value?.some(({ id }) => id === job.request?.model),
    "",
  );
  return section(
    "Another model",
    formElement(form, start, { class: "card" }, name, form.otherErrors, actions(submitButton("Download"))),
    unlisted,
  );
}

/** What this machine can run and what each model costs. It is the first screen while there is no model. */
export function modelsScreen() {
  const sections = [...GROUPS, ...HELPERS].map(([kind, title]) => {
    const list = h("ul", { class: "models" });
    const showRows = keyedList(list, modelRow);
    const element = section(title, list);
    const show = () => {
      const own = models.value?.filter((model) => model.kind === kind) ?? [];
      showRows(own);
      element.hidden = !own.length;
    };
    models.watch(show);
    jobs.listen(show);
    return element;
  });
  return screen(
    "Models",
    "What this machine can run, and what each one costs.",
    null,
    welcome(),
    machine(),
    ...sections,
    byName(),
  );
}
