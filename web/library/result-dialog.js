import { keyed } from "../api/client.js";
import { isBook, kindName, mediumOf, titleOf } from "../api/job-words.js";
import { getJob } from "../api/jobs.js";
import { contentUrl } from "../api/media.js";
import { withScript } from "../api/script.js";
import { discard } from "../api/trash.js";
import { reuse, sendTo } from "../form/forms.js";
import { clipView } from "../media/clip-view.js";
import { comparison, sourceOf } from "../media/comparison.js";
import { resultLink } from "../media/download-link.js";
import { speechPlayer } from "../media/speech-player.js";
import { go } from "../shell/route.js";
import { actions, notice } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { shortened } from "../ui/format.js";
import { segments } from "../ui/segments.js";
import { toastFailure } from "../ui/toast.js";
import { extensionOf, recipe } from "./recipe.js";

/** @typedef {import("../api/types.js").Job} Job */

const MOST_SHOWN_CHARACTERS = 20_000; // A text may be a whole book.

/** @param {Job} job */
function viewer(job) {
  if (job.kind === "speech") return speechPlayer(job);
  if (job.kind === "image") {
    return h("div", { class: "clip" }, h("img", { src: keyed(contentUrl(job.id)), alt: shortened(titleOf(job), 200) }));
  }
  const plain = () => clipView(job.id, { controls: true, loop: true, "aria-label": "The result" }).element;
  const source = sourceOf(job);
  if (!source) return plain();
  const body = h("div", {}, plain());
  const modes = segments("View", [["result", "Result"], ["compare", "Before and after"]], (mode) => {
    fill(body, mode === "compare" ? comparison(job, source) : plain());
  });
  modes.show("result");
  return h("div", { class: "stack" }, modes.element, body);
}

/**
 * The forms that can take this result, as the labels and actions of buttons.
 * @param {Job} job
 * @returns {[string, () => void][]}
 */
function uses(job) {
  if (mediumOf(job) === "video") return [["Send to Edit", () => sendTo(job, "edit", "clip")]];
  /** @type {[string, () => void]} */
  const toTalk = ["Use in a talking clip", () => sendTo(job, "make/talk", "audio", { source: "audio" })];
  if (isBook(job)) return [["Lines and captions", () => go(`books/${job.id}`)], toTalk];
  if (job.kind === "speech") return [toTalk];
  return [["Animate", () => sendTo(job, "make/video", "image")], [
    "Make it talk",
    () => sendTo(job, "make/talk", "image"),
  ]];
}

/** @param {Job} job */
function show(job) {
  const title = titleOf(job);
  const closeThen = (/** @type {() => void} */ action) => () => {
    dialog.close();
    action();
  };
  const details = h(
    "div",
    { class: "stack" },
    h(
      "p",
      { class: "prompt", dir: "auto", tabindex: 0 },
      title.length > MOST_SHOWN_CHARACTERS ? shortened(title, MOST_SHOWN_CHARACTERS) : title,
    ),
    actions(
      resultLink(job.id, title, extensionOf(job.result)),
      button("Reuse settings", closeThen(() => reuse(job))),
      ...uses(job).map(([label, action]) => button(label, closeThen(action))),
      button("Delete", closeThen(() => discard(`/v1/jobs/${job.id}`, title)), { look: "danger" }),
    ),
    ...job.warnings.map((warning) => notice("warning", warning)),
    recipe(job),
  );
  const isSpeech = job.kind === "speech";
  const dialog = openDialog(
    kindName(job),
    [h("div", { class: isSpeech ? "stack" : "result" }, viewer(job), details)],
    isSpeech ? "" : "wide",
  );
}

let opening = false;

/**
 * Shows a result with its recipe.
 * @param {string} id
 */
export async function openResult(id) {
  if (opening) return; // A double click opens one.
  opening = true;
  await getJob(id).then(withScript).then(show).catch(toastFailure);
  opening = false;
}
