import { setAttributes } from "./dom.js";

/**
 * @template T
 * @typedef {{element: HTMLElement, update?: (item: T, index: number) => void}} Row
 */

/** @param {HTMLElement} list One that has lost its last row. */
function focusHeading(list) {
  if (document.activeElement !== document.body) return;
  const heading = list.closest("section:not([hidden]), .screen")?.querySelector("h1, h2");
  if (heading instanceof HTMLElement) setAttributes(heading, { tabindex: -1 }).focus({ preventScroll: true });
}

/**
 * A function that makes `parent` show a list, keeping the element of each item that stays, and the focus in it.
 * @template {{id: string}} T
 * @param {HTMLElement} parent
 * @param {(item: T) => Row<T>} makeRow
 * @returns {(items: T[]) => void}
 */
export function keyedList(parent, makeRow) {
  /** @type {Map<string, Row<T>>} */
  let rows = new Map();
  return (items) => {
    const focused = document.activeElement;
    const place = [...parent.children].findIndex((child) => child.contains(focused));
    const kept = new Map(items.map((item) => [item.id, rows.get(item.id) ?? makeRow(item)]));
    for (const [id, row] of rows) if (!kept.has(id)) row.element.remove();
    rows = kept;
    let next = parent.firstElementChild;
    items.forEach((item, index) => {
      const row = /** @type {Row<T>} */ (rows.get(item.id));
      if (row.element === next) next = next.nextElementSibling;
      else parent.insertBefore(row.element, next);
      row.update?.(item, index);
    });
    if (place < 0 || parent.contains(document.activeElement)) return;
    // If its row has gone, the next row takes the focus as a whole, so that a second Enter does nothing.
    const heir = parent.children[Math.min(place, items.length - 1)];
    const target = parent.contains(focused) ? focused : heir && setAttributes(heir, { tabindex: -1 });
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    else queueMicrotask(() => focusHeading(parent)); // By then the caller may have hidden it, or moved the focus.
  };
}
