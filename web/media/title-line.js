import { titleOf } from "../api/job-words.js";
import { withScript } from "../api/script.js";
import { h, setText } from "../ui/dom.js";

/** @param {import("../api/types.js").Job} job */
export function titleLine(job) {
  const line = h("bdi", { class: "line" }, titleOf(job));
  withScript(job).then((whole) => setText(line, titleOf(whole)));
  return line;
}
