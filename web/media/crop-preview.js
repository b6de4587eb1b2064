import { describe, pictureUrl } from "../api/media.js";
import { h, setVariables } from "../ui/dom.js";
import { picture } from "./picture.js";

/**
 * A photo, dimmed where it is cut. The server scales it to cover the result and keeps the middle.
 * @param {string} id
 * @param {number} shape The result's width over its height.
 */
export function cropPreview(id, shape) {
  const element = h("figure", { class: "crop" });
  describe(id).then(({ width, height }) => {
    if (!width || !height) return;
    const own = width / height;
    const kept = { x: Math.min(1, shape / own), y: Math.min(1, own / shape) };
    const cut = Math.round(100 * (1 - kept.x * kept.y));
    const photo = h("div", { class: "photo" }, picture(pictureUrl(id, 640)), h("div", { class: "kept" }));
    const caption = cut ? `${cut}% is cut from the ${kept.x < 1 ? "sides" : "top and bottom"}` : "Nothing is cut";
    element.append(setVariables(photo, { shape: own, ...kept }), h("figcaption", {}, caption));
  }, () => element.append(h("figcaption", {}, "The photo cannot be shown.")));
  return element;
}
