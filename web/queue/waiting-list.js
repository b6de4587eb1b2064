import { move } from "../api/jobs.js";
import { button } from "../ui/button.js";
import { h, setAttributes } from "../ui/dom.js";
import { keyedList } from "../ui/keyed-list.js";
import { toastFailure } from "../ui/toast.js";
import { jobRow } from "./job-row.js";

/** @typedef {import("../api/types.js").Job} Job */

/** The waiting jobs of one lane, which are reordered by their buttons or by dragging. */
export function waitingList() {
  const element = h("ol", { class: "rows" });
  /** @type {Job[]} */
  let waiting = [];
  /** @type {string | null} */
  let dragged = null;
  const placeOf = (/** @type {string} */ id) => waiting.findIndex((job) => job.id === id);

  /**
   * @param {string} id
   * @param {number} place Where it is to be afterwards.
   */
  async function moveTo(id, place) {
    if (place < 0 || place >= waiting.length || place === placeOf(id)) return;
    await move(id, waiting.filter((job) => job.id !== id)[place]?.id ?? null);
  }

  /** @type {(jobs: Job[]) => void} */
  const showRows = keyedList(element, (/** @type {Job} */ job) => {
    const { id } = job;
    const quiet = { look: "quiet", bare: true };
    const first = button("Move to the front", () => moveTo(id, 0), { icon: "first", ...quiet });
    const earlier = button("Move up", () => moveTo(id, placeOf(id) - 1), { icon: "up", ...quiet });
    const later = button("Move down", () => moveTo(id, placeOf(id) + 1), { icon: "down", ...quiet });
    const row = jobRow(job, h("div", { class: "order" }, first, earlier, later));
    setAttributes(row.element, {
      draggable: "true",
      ondragstart: () => dragged = id,
      ondragend: () => dragged = null,
      ondragover: (event) => dragged && (event.preventDefault(), row.element.classList.add("over")),
      ondragleave: () => row.element.classList.remove("over"),
      ondrop() {
        row.element.classList.remove("over");
        if (dragged) moveTo(dragged, placeOf(id)).catch(toastFailure);
      },
    });
    return {
      element: row.element,
      update(latest, place) {
        row.update(latest);
        for (const control of [first, earlier]) setAttributes(control, { "aria-disabled": place === 0 && "true" });
        setAttributes(later, { "aria-disabled": place === waiting.length - 1 && "true" });
      },
    };
  });

  return {
    element,
    /** @param {Job[]} jobs */
    show(jobs) {
      waiting = [...jobs].sort((a, b) => (a.position ?? 0) - (b.position ?? 0));
      showRows(waiting);
    },
  };
}
