import { h, setAttributes, setVariables } from "../ui/dom.js";
import { keyedList } from "../ui/keyed-list.js";

const SPARE_ROWS = 2;
const ROWS_AHEAD = 10; // To fetch before they are needed.

/**
 * A grid that holds elements only for the rows in view. The style sheet decides the columns and the height of a row.
 * @template {{id: string}} T
 * @param {string} label
 * @param {(item: T) => HTMLElement} makeTile
 * @param {(first: number, end: number) => void} onNeed Told which items it could show soon, while it can be seen.
 */
export function virtualGrid(label, makeTile, onNeed) {
  const list = h("ul", { class: "grid", "aria-label": label });
  const element = h("div", { class: "grid-space" }, list);
  /** @type {T[]} */
  let items = [];
  let complete = false;
  let first = 0;
  let columns = 1;

  const showTiles = keyedList(list, (/** @type {T} */ item) => {
    const cell = h("li", {}, makeTile(item));
    const update = (/** @type {T} */ _, /** @type {number} */ index) => {
      setAttributes(cell, { "aria-posinset": first + index + 1, "aria-setsize": complete ? items.length : -1 });
    };
    return { element: cell, update };
  });

  function layOut() {
    if (!element.offsetWidth) return;
    const style = getComputedStyle(list);
    columns = style.gridTemplateColumns.split(" ").length;
    const pitch = parseFloat(style.gridAutoRows) + parseFloat(style.rowGap);
    const rows = Math.ceil(items.length / columns);
    setVariables(element, { height: `${rows * pitch}px` });
    const { top } = element.getBoundingClientRect();
    const firstRow = Math.max(0, Math.floor(-top / pitch) - SPARE_ROWS);
    const endRow = Math.max(0, Math.ceil((innerHeight - top) / pitch)) + SPARE_ROWS;
    first = firstRow * columns;
    setVariables(element, { offset: `${firstRow * pitch}px` });
    showTiles(items.slice(first, endRow * columns));
    onNeed(first, (endRow + ROWS_AHEAD) * columns);
  }

  document.addEventListener("scroll", layOut, { capture: true, passive: true });
  addEventListener("resize", layOut);
  new ResizeObserver(() => requestAnimationFrame(layOut)).observe(element);

  list.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!by) return;
    event.preventDefault();
    const cells = [...list.children];
    cells[cells.findIndex((cell) => cell.contains(document.activeElement)) + by]?.querySelector("button")?.focus();
    layOut();
  });

  return {
    element,
    /**
     * @param {T[]} latest
     * @param {boolean} isComplete Whether there are no more.
     */
    show(latest, isComplete) {
      [items, complete] = [latest, isComplete];
      layOut();
    },
  };
}
