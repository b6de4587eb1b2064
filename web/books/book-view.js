import { failureOf } from "../api/client.js";
import { fileName, titleOf } from "../api/job-words.js";
import { deleted, getJob, jobs } from "../api/jobs.js";
import { showFailure } from "../form/failure.js";
import { extensionOf } from "../library/recipe.js";
import { downloadLink, resultLink } from "../media/download-link.js";
import { speechPlayer } from "../media/speech-player.js";
import { jobRow } from "../queue/job-row.js";
import { go } from "../shell/route.js";
import { actions } from "../ui/blocks.js";
import { fill, h, onlyChanges, renderer } from "../ui/dom.js";
import { keyedList } from "../ui/keyed-list.js";
import { segments } from "../ui/segments.js";
import { linesView } from "./lines-view.js";

/** @typedef {import("../api/types.js").Job} Job */

/** @param {Job} job One that has succeeded. */
function results(job) {
  const captions = actions();
  const offer = (/** @type {string} */ by) =>
    fill(
      captions,
      ...["srt", "vtt"].map((format) => {
        const path = `/v1/jobs/${job.id}/captions?format=${format}&by=${by}`;
        return downloadLink(path, fileName(titleOf(job), format), { class: "button" }, format.toUpperCase());
      }),
    );
  const units = segments("Captions", [["sentence", "By sentence"], ["word", "By word"]], offer);
  units.show("sentence");
  offer("sentence");
  const audio = resultLink(job.id, titleOf(job), extensionOf(job.result));
  const label = h("span", { class: "muted" }, "Captions");
  return [speechPlayer(job), h("div", { class: "book-files" }, audio, actions(label, units.element, captions))];
}

/** A book in any state: its job, its files once it has them, and its lines. */
export function bookView() {
  /** @type {string | undefined} */
  let id;
  /** @type {Job | undefined} */
  let job;

  const errors = h("div", { class: "errors", "aria-live": "polite" });
  const rows = h("ul", { class: "rows" });
  const showRow = keyedList(rows, jobRow);
  const files = h("div", { class: "card", hidden: true });
  const showFiles = renderer(files, (/** @type {string | undefined} */ done) => done && job ? results(job) : []);
  const lines = linesView((remade) => go(`books/${remade}`));
  const noteChange = onlyChanges(() => job && lines.show(job));

  /** @param {Job | undefined} latest */
  function update(latest) {
    job = latest;
    showRow(job ? [job] : []);
    files.hidden = job?.status !== "succeeded";
    showFiles(files.hidden ? undefined : id);
    lines.element.hidden = !job;
    noteChange([job?.id, job?.status, job?.progress?.phase, job?.progress?.step]);
  }

  const known = () => jobs.value?.find((each) => each.id === id);
  jobs.listen(() => known() && update(known()));
  deleted.listen((gone) => gone === id && go("books", { replace: true }));

  /** @param {string | undefined} wanted A job's id, or none while this is not on show. */
  async function show(wanted) {
    id = wanted;
    if (!id) return;
    showFailure(errors, null);
    if (known() || job?.id !== id) update(known());
    if (known()) return;
    try {
      const fetched = await getJob(encodeURIComponent(id));
      if (id === wanted) update(known() ?? fetched);
    } catch (error) {
      if (id === wanted) showFailure(errors, failureOf(error));
    }
  }

  return { element: h("div", { class: "stack book" }, errors, rows, files, lines.element), show };
}
