import { mediumOf } from "../api/job-words.js";
import { pictureUrl } from "../api/media.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icon.js";
import { picture } from "./picture.js";

const SIDE = 480;

/**
 * A job's picture, over an icon for its kind. For an edit it is from the middle of what was made anew.
 * @param {import("../api/types.js").Job} job
 */
export function thumbnail(job) {
  const medium = mediumOf(job);
  const element = h("div", { class: `thumbnail ${medium}` }, icon(job.kind === "pull" ? "download" : medium));
  if (!job.content || medium === "speech") return element;
  const { span, fps, frames = 0 } = job.result ?? {};
  const middle = Math.floor(span ? (span.first + span.end) / 2 : frames / 2);
  element.append(picture(pictureUrl(job.id, SIDE, fps ? middle / fps : 0)));
  return element;
}
