import { jobs } from "../api/jobs.js";
import { isKept, trash } from "../api/trash.js";
import { h } from "../ui/dom.js";
import { keyedList } from "../ui/keyed-list.js";
import { jobRow } from "./job-row.js";

const SHOWN = 8;

/**
 * The newest jobs of some sort, as they go.
 * @param {(job: import("../api/types.js").Job) => boolean} wanted
 * @param {string} ifNone
 */
export function recentJobs(wanted, ifNone = "What you queue appears here, and stays in the Library.") {
  const list = h("ul", { class: "rows" });
  const showRows = keyedList(list, jobRow);
  const none = h("p", { class: "muted" }, ifNone);
  const show = () => {
    const shown = jobs.value?.filter((job) => wanted(job) && isKept(job)).slice(0, SHOWN) ?? [];
    showRows(shown);
    none.hidden = shown.length > 0;
  };
  jobs.watch(show);
  trash.listen(show);
  return h("div", {}, list, none);
}
