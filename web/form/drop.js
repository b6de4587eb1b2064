// Files that are dragged onto the page.
import { toast } from "../ui/toast.js";

/**
 * @typedef {object} Zone
 * @property {string[]} types The starts of the MIME types that it takes when they are dropped beside it.
 * @property {(files: File[]) => void} take
 * @property {() => boolean} hasRoom Whether it can take a file without replacing one.
 */

/** @type {WeakMap<Element, Zone>} */
const zones = new WeakMap();

/** @param {DragEvent} event */
const hasFiles = (event) => event.dataTransfer?.types.includes("Files");

/**
 * @param {HTMLElement} element
 * @param {Zone} zone
 */
export function dropZone(element, zone) {
  zones.set(element, zone);
  element.classList.add("drop-zone");
  element.addEventListener("dragover", (event) => element.classList.toggle("over", hasFiles(event)));
  for (const name of ["dragleave", "drop"]) element.addEventListener(name, () => element.classList.remove("over"));
}

/**
 * A file goes to the field that it is dropped on, or else to one that takes its type: the first with room, if any has.
 * It never replaces the page.
 */
export function catchStrayDrops() {
  document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    const files = [...event.dataTransfer?.files ?? []];
    const aimed = event.target instanceof Element && event.target.closest(".drop-zone");
    if (aimed) return zones.get(aimed)?.take(files);
    const scope = document.querySelector("dialog") ?? document;
    const open = [...scope.querySelectorAll(".drop-zone")].filter((element) => !element.closest("[hidden]"));
    for (const file of files) {
      const takers = open.map((element) => zones.get(element))
        .filter((zone) => zone?.types.some((type) => file.type.startsWith(type)));
      const taker = takers.find((zone) => zone?.hasRoom()) ?? takers[0];
      if (taker) taker.take([file]);
      else toast(`Drop ${file.name} on the field that it is meant for.`, { failed: true });
    }
  });
}
