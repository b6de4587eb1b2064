import { keyed } from "../api/client.js";
import { isBook, kindName, sizeOf, statusOf, titleOf } from "../api/job-words.js";
import { cancel, getJob, isUnfinished, retry } from "../api/jobs.js";
import { withScript } from "../api/script.js";
import { discard } from "../api/trash.js";
import { reuse } from "../form/forms.js";
import { openResult } from "../library/result-dialog.js";
import { thumbnail } from "../media/thumbnail.js";
import { titleLine } from "../media/title-line.js";
import { go } from "../shell/route.js";
import { notice, setProgress } from "../ui/blocks.js";
import { button, linger } from "../ui/button.js";
import { fill, h, onlyChanges, renderer, setText } from "../ui/dom.js";
import { count, dotted } from "../ui/format.js";

/** @typedef {import("../api/types.js").Job} Job */

/** @param {Job} job */
function actionsFor(job) {
  const small = { look: "small" };
  const isPull = job.kind === "pull";
  if (isUnfinished(job)) return [button(isPull ? "Pause" : "Cancel", () => cancel(job.id), small)];
  if (job.status === "succeeded") return [job.content && button("Open", () => openResult(job.id), small)];
  return [
    button(isPull && job.status === "cancelled" ? "Resume" : "Retry", () => retry(job.id).then(linger), small),
    !isPull && button("Change", async () => reuse(await getJob(job.id).then(withScript)), small),
    button("Delete", () => discard(`/v1/jobs/${job.id}`, titleOf(job)), { icon: "trash", look: "quiet", bare: true }),
  ];
}

/**
 * A job in any state.
 * @param {Job} job
 * @param {import("../ui/dom.js").Child} [extra] Controls to put before its own.
 * @returns {{element: HTMLElement, update: (job: Job) => void}}
 */
export function jobRow(job, extra) {
  const art = h("div", { class: "art", onclick: () => job.content && openResult(job.id) });
  const showArt = onlyChanges(
    (/** @type {{done: boolean, preview?: string | null, part?: number}} */ { preview, part }) => {
      const base = thumbnail(job);
      if (preview) {
        // The fragment makes the browser ask again for each part.
        const image = h("img", {
          src: `${keyed(preview)}#${part}`,
          alt: "A first look at the clip",
          onerror: (event) => event.target.remove(),
        });
        base.append(image);
      }
      fill(art, base);
    },
  );
  const about = h("small", { class: "line" });
  const status = h("small", { class: "status" });
  const detail = h("small", { class: "detail" });
  const spoken = h("span", { class: "visually-hidden", role: "status" }); // Only the changes that matter.
  const bar = h("progress", { "aria-label": "Progress" });
  const remarks = h("div", { class: "notices" });
  const showRemarks = renderer(remarks, (/** @type {[string | undefined, string[]]} */ [error, warnings]) => [
    error && notice("error", error),
    ...warnings.map((warning) => notice("warning", warning)),
  ]);
  const own = h("div", { class: "actions" });
  const showActions = renderer(own, () => [
    isBook(job) && button("Lines", () => go(`books/${job.id}`), { look: "small lines-link" }),
    ...actionsFor(job),
  ]);

  const text = h(
    "div",
    { class: "about" },
    titleLine(job),
    about,
    bar,
    status,
    detail,
    spoken,
  );
  const element = h(
    "li",
    { class: "job", "data-job": job.id },
    art,
    text,
    h("div", { class: "actions" }, extra, own),
    remarks,
  );

  return {
    element,
    update(latest) {
      if (latest.status !== job.status) setText(spoken, `${kindName(job)}: ${latest.status}.`);
      job = latest;
      const { model, seed, size } = job.request ?? {};
      element.dataset.status = job.status;
      showArt({ done: Boolean(job.content), preview: job.progress?.preview, part: job.progress?.part });
      setText(
        about,
        dotted(
          kindName(job),
          sizeOf(job.result) || size?.replace("x", " × "),
          job.kind !== "pull" && model,
          seed && `seed ${seed}`,
        ),
      );
      const flagged = job.result?.flagged?.length;
      setText(status, dotted(statusOf(job), flagged && `${count(flagged, "line")} flagged`));
      setText(detail, job.progress?.phase.startsWith("waiting_for_") ? job.progress.detail : "");
      bar.hidden = job.status !== "running";
      setProgress(bar, job.progress?.fraction);
      showRemarks([job.status === "failed" ? job.error?.message : undefined, job.warnings]);
      showActions(isUnfinished(job) || job.status);
    },
  };
}
