import { isUnfinished, jobs } from "../api/jobs.js";
import { isKept, trash } from "../api/trash.js";
import { emptyState, screen, section } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { keyedList } from "../ui/keyed-list.js";
import { jobRow } from "./job-row.js";
import { leaseView } from "./lease-view.js";
import { waitingList } from "./waiting-list.js";

/** @typedef {import("../api/types.js").Job} Job */

/** @param {Job} job */
const laneOf = (job) => job.kind === "speech" || job.kind === "pull" ? job.kind : "video";

/** @param {string} look */
function plainList(look) {
  const element = h("ul", { class: `rows ${look}` });
  return { element, show: keyedList(element, jobRow) };
}

export function queueScreen() {
  const waitsIn = (/** @type {string} */ lane) => (/** @type {Job} */ job) =>
    job.status === "queued" && laneOf(job) === lane;
  const groups = [
    { title: "Running", list: plainList("large"), holds: (/** @type {Job} */ job) => job.status === "running" },
    { title: "Waiting: clips and images", list: waitingList(), holds: waitsIn("video") },
    { title: "Waiting: speech", list: waitingList(), holds: waitsIn("speech") },
    { title: "Waiting: downloads", list: waitingList(), holds: waitsIn("pull") },
    { title: "Ended", list: plainList(""), holds: (/** @type {Job} */ job) => !isUnfinished(job) },
  ].map((group) => ({ ...group, element: section(group.title, group.list.element) }));
  const idle = emptyState(
    "queue",
    "Nothing is waiting",
    "Jobs go on when you close this page. ",
    h("a", { href: "#/make" }, "Make something"),
  );

  const show = () => {
    const all = jobs.value?.filter(isKept) ?? [];
    for (const { list, holds, element } of groups) {
      const held = all.filter(holds);
      list.show(held);
      element.hidden = !held.length;
    }
    idle.hidden = !jobs.value || all.some(isUnfinished);
  };
  jobs.watch(show);
  trash.listen(show);
  return screen(
    "Queue",
    "What is running, and what comes next.",
    leaseView(),
    idle,
    ...groups.map((group) => group.element),
  );
}
