// The groups of fields that the forms for clips and images share.
import { models } from "../api/catalog.js";
import { notice } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { shortened } from "../ui/format.js";
import { onlyHere } from "./cloud-fields.js";
import { isBlank } from "./field.js";
import { chosen, fileField } from "./file-field.js";
import { fold, row, stack } from "./form-element.js";
import { checkField, choiceField, numberField, numberOrWord, selectField, textField } from "./inputs.js";

/** @typedef {import("./form.js").Form} Form */
/** @typedef {import("../api/types.js").Fields} Fields */
/** @typedef {import("./file-row.js").Chosen} Chosen */

/** @type {[string, string][]} */
export const RESOLUTIONS = [["540p", "540p"], ["720p", "720p"], ["1080p", "1080p"]];

const FRAME_GRID = 8;
const STRENGTH = { name: "strength", label: "Strength", placeholder: "1" };
const FRAME = { name: "frame", label: "Frame", placeholder: "first", suggestions: ["first", "last"] };

/**
 * How a list of files with settings goes to a request and back.
 * @param {string} name
 * @param {import("./file-row.js").Setting[]} settings
 */
export function withSettings(name, settings) {
  /** @param {Chosen} item */
  const written = (item) => {
    const given = settings.filter((setting) => !isBlank(item[setting.name] ?? ""));
    const values = given.map((setting) => [setting.name, numberOrWord(item[setting.name])]);
    return { file: item.file, name: item.name && shortened(item.name, 60), ...Object.fromEntries(values) };
  };
  return {
    settings,
    /** @param {Chosen[]} items */
    write: (items) => items.length ? { [name]: items.map(written) } : {},
    /** @param {Fields} request */
    read: (request) => filesIn(request[name]),
  };
}

/** @param {any} given A request's id, object or list of either. */
export const filesIn = (given) =>
  [given ?? []].flat().map((each) => each.file ? chosen(each.file, each) : chosen(each));

/**
 * The first frame, else the last, else the earliest on the model's grid that no photo has.
 * @param {Chosen[]} photos
 */
function freeFrame(photos) {
  const taken = photos.map(({ frame = "" }) => frame.trim()).map((frame) => frame === "first" ? 0 : Number(frame));
  if (!taken.includes(0)) return "";
  if (!photos.some(({ frame }) => frame?.trim() === "last")) return "last";
  let frame = FRAME_GRID;
  while (taken.includes(frame)) frame += FRAME_GRID;
  return String(frame);
}

/**
 * @param {Form} form
 * @param {string} label
 * @param {string} hint
 */
export function photosField(form, label, hint) {
  return fileField(form, "image", label, {
    medium: "image",
    most: 32,
    preset: (others) => ({ frame: freeFrame(others) }),
    hint,
    ...withSettings("image", [FRAME, STRENGTH]),
  });
}

/** @param {Form} form */
export function controlLoraField(form) {
  const { write, ...rest } = withSettings("control_lora", [STRENGTH]);
  return fileField(form, "control_lora", "IC-LoRA", {
    hint: "Optional, in the place of the model's own.",
    write: (items) => ({ control_lora: write(items).control_lora?.[0] }),
    ...rest,
  });
}

/** @param {Form} form */
export function lorasFold(form) {
  const hint = "They stack. The result says how many of each one's tensors matched the model.";
  const element = fold(
    "LoRAs",
    fileField(form, "lora", "LoRAs", { most: 16, hint, ...withSettings("lora", [STRENGTH]) }),
  );
  form.changed.watch(() => form.get("lora").length && (element.open = true));
  return element;
}

/**
 * @param {Form} form
 * @param {string} automatic The name of the shape that the server chooses.
 */
export function shapeField(form, automatic = "Automatic") {
  const shapes = ["16:9", "9:16", "1:1", "4:3", "3:4", "21:9"].map((
    shape,
  ) => /** @type {[string, string]} */ ([shape, shape]));
  return selectField(form, "aspect", "Shape", [["", automatic], ...shapes]);
}

/**
 * A resolution and a shape, or an exact size.
 * @param {Form} form
 */
export function sizeFields(form) {
  const isExact = () => form.get("resolution") === "exact";
  return row(
    choiceField(form, "resolution", "Size", [...RESOLUTIONS, ["exact", "Exact"]], {
      params: ["size"],
      write: (resolution) => isExact() ? {} : { resolution },
      read: (request) => request.size ? "exact" : request.resolution,
    }),
    form.when(() => !isExact(), shapeField(form)),
    form.when(isExact, textField(form, "size", "Width × height", exactSize("896x512"))),
  );
}

/** @param {string} placeholder */
export function exactSize(placeholder) {
  /** @param {string} size */
  const write = (size) => isBlank(size) ? {} : { size: size.replace("×", "x").replaceAll(" ", "") };
  return { placeholder, write };
}

/** @param {Form} form */
export const rateField = (form) => numberField(form, "fps", "Frame rate", { placeholder: "24" });

/**
 * A stored request has frames in the place of seconds.
 * @param {Fields} request
 */
export function secondsIn({ seconds, frames, fps = 24 }) {
  if (seconds || !frames) return seconds?.toString();
  const [numerator, denominator = 1] = String(fps).split("/").map(Number);
  return String(Number((Math.max(frames - 1, 1) * denominator / numerator).toFixed(3)));
}

/**
 * What only a guided model takes. With another it stays in view, and says why it is off.
 * @param {Form} form
 */
export function guidanceFold(form) {
  const fields = h(
    "fieldset",
    {},
    stack(
      textField(form, "negative_prompt", "What to avoid", { rows: 2 }),
      row(
        numberField(form, "steps", "Steps", { placeholder: "Default" }),
        numberField(form, "cfg_scale", "CFG", { placeholder: "Default" }),
        numberField(form, "audio_cfg_scale", "Sound CFG", { placeholder: "Default" }),
        numberField(form, "stg_scale", "STG", { placeholder: "Default" }),
      ),
    ),
  );
  const why = notice("info", "This model is distilled, and takes no guidance. A dev model does.");
  const update = () => {
    fields.disabled = models.value?.find((model) => model.id === form.get("model"))?.guided === false;
    why.hidden = !fields.disabled;
  };
  form.changed.watch(update);
  models.listen(update);
  return fold("Guidance", why, fields);
}

/**
 * @param {Form} form
 * @param {string} [hint]
 */
export const seedField = (form, hint) =>
  textField(form, "seed", "Seed", { placeholder: "Random", inputmode: "numeric", hint });

/**
 * @param {Form} form
 * @param {boolean} cloud Whether that is on offer.
 */
export function placementFields(form, cloud = false) {
  /** @type {[string, string][]} */
  const engines = [["", "Automatic"], ["torch", "Torch"], ["mlx", "MLX"]];
  if (cloud) engines.push(["cloud", "LTX cloud (paid)"]);
  /** @param {string} name */
  const read = (name) => (/** @type {Fields} */ request) => request[name] === "auto" ? "" : request[name];
  return [
    selectField(form, "engine", "Engine", engines, { read: read("engine") }),
    onlyHere(form, textField(form, "device", "Device", { placeholder: "auto", read: read("device") })),
  ];
}

/**
 * @param {Form} form
 * @param {boolean} cloud Whether that is on offer.
 * @param {import("../ui/dom.js").Child[]} extra
 */
export function machineFold(form, cloud = false, ...extra) {
  const limit = textField(form, "memory_limit", "Memory limit", { placeholder: "Such as 12GiB" });
  return fold(
    "Engine and memory",
    row(...placementFields(form, cloud), onlyHere(form, limit)),
    onlyHere(form, stack(...extra, checkField(form, "metadata", "Write the recipe into the file", true))),
  );
}

/**
 * The folds at the foot of each form for a clip.
 * @param {Form} form
 * @param {boolean} cloud Whether that is on offer.
 */
export function clipFolds(form, cloud = false) {
  const embeddings = checkField(form, "cloud_embeddings", "Have the LTX cloud do the text encoder's work");
  const lowMemory = checkField(form, "allow_low_memory", "Try even on a Mac with less than 15 GB");
  const weights = selectField(form, "quantize", "Weights", [
    ["", "As stored"],
    ["fp8", "fp8: faster on recent NVIDIA cards"],
    ["8", "8 bits: half the memory"],
    ["4", "4 bits: the least memory, and the least exact"],
  ]);
  const text = selectField(form, "quantize_text", "Text encoder", [
    ["", "As stored"],
    ["8", "8 bits"],
    ["4", "4 bits"],
  ]);
  return h(
    "div",
    {},
    onlyHere(form, lorasFold(form)),
    onlyHere(form, guidanceFold(form)),
    machineFold(form, cloud, weights, text, lowMemory, embeddings),
  );
}
