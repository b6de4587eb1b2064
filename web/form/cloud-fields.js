// What the forms for clips show while their engine is the LTX cloud, in the place of what only this machine has.
import { notice } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { row, stack } from "./form-element.js";
import { selectField } from "./inputs.js";

/** @typedef {import("./form.js").Form} Form */
/** @typedef {import("../api/types.js").Fields} Fields */

const MODELS = ["ltx-2.3-fast", "ltx-2.3-pro", "ltx-2.5-fast", "ltx-2.5-pro"];
const MOTIONS = ["static", "focus_shift", "dolly_in", "dolly_out", "dolly_left", "dolly_right", "jib_up", "jib_down"];

/** @param {Form} form */
export const inCloud = (form) => form.get("engine") === "cloud";

/**
 * Shows fields, and sends them, unless the cloud is chosen.
 * @param {Form} form
 * @param {HTMLElement} element
 */
export const onlyHere = (form, element) => form.when(() => !inCloud(form), element);

/**
 * @param {string[]} values
 * @param {(value: string) => string} name
 * @returns {[string, string][]}
 */
const choices = (values, name = String) => values.map((value) => [value, name(value)]);

/** @param {Fields} request A stored one, which has a size in the place of a resolution and a shape. */
const sidesIn = (request) => request.engine === "cloud" && request.size?.split("x").map(Number) || null;

/** @param {Form} form */
function newClipFields(form) {
  return [
    selectField(form, "cloud_resolution", "Cloud resolution", choices(["1080p", "720p", "1440p", "2160p"]), {
      params: ["resolution", "size"],
      write: (resolution) => ({ resolution }),
      read: (request) => sidesIn(request) && `${Math.min(...sidesIn(request))}p`,
    }),
    selectField(form, "cloud_aspect", "Orientation", [["", "Automatic"], ["16:9", "Wide"], ["9:16", "Upright"]], {
      params: ["aspect"],
      write: (aspect) => aspect ? { aspect } : {},
      read: (request) => sidesIn(request) && (sidesIn(request)[0] > sidesIn(request)[1] ? "16:9" : "9:16"),
    }),
    selectField(form, "camera_motion", "Camera motion", [["", "As described"], ...choices(MOTIONS, words)]),
  ];
}

/**
 * @param {Form} form
 * @param {boolean} newClip Footage keeps its own size.
 */
export function cloudFields(form, newClip) {
  const tier = selectField(form, "cloud_model", "Cloud tier", [["", "Automatic"], ...choices(MODELS)], {
    params: ["model"],
    write: (model) => model ? { model } : {},
    read: (request) => request.engine === "cloud" ? request.model : "",
  });
  const cost = notice(
    "info",
    "The prompt and the files go to the LTX cloud, which charges for each take. Its key is in ",
    h("a", { href: "#/settings" }, "Settings"),
    ".",
  );
  return form.when(() => inCloud(form), stack(cost, row(tier, ...newClip ? newClipFields(form) : [])));
}
