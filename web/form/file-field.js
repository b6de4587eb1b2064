import { failureOf } from "../api/client.js";
import { titleOf } from "../api/job-words.js";
import { upload } from "../api/media.js";
import { withScript } from "../api/script.js";
import { pickResult } from "../library/picker.js";
import { recordButton } from "../media/record-button.js";
import { actions, setProgress } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { keyedList } from "../ui/keyed-list.js";
import { dropZone } from "./drop.js";
import { showFailure } from "./failure.js";
import { field } from "./field.js";
import { fileRow } from "./file-row.js";

/** @typedef {import("./file-row.js").Chosen} Chosen */

/**
 * @typedef {object} FileOptions
 * @property {import("../api/job-words.js").Medium} [medium]
 * @property {"weights" | "book"} [takes] What it takes if it has no medium.
 * @property {number} [most]
 * @property {import("./file-row.js").Setting[]} [settings] What each file has beside its id.
 * @property {(others: Chosen[]) => Record<string, string>} [preset] The settings that a file starts with.
 */

const MEDIA = {
  image: { accept: "image/*,.heic,.avif", types: ["image/"], noun: "a photo" },
  video: { accept: "video/*,.mkv", types: ["video/"], noun: "a clip" },
  speech: { accept: "audio/*,video/*", types: ["audio/"], noun: "a recording" },
  weights: { accept: ".safetensors", types: [], noun: "a .safetensors file" },
  book: { accept: ".epub,.md,.markdown,.txt,text/plain", types: ["text/", "application/epub"], noun: "a book" },
};

let picks = 0;

/**
 * A draft's entry for a file, which may be chosen twice.
 * @param {string} file An upload's or a job's id.
 * @param {Record<string, unknown>} details
 * @returns {Chosen}
 */
export function chosen(file, details = {}) {
  const texts = Object.entries(details).flatMap(([name, value]) => value === undefined ? [] : [[name, String(value)]]);
  return { ...Object.fromEntries(texts), file, id: `${Date.now()}-${++picks}` };
}

/**
 * Files from the disk, the library or the microphone. Each is uploaded at once, so a draft holds only ids.
 * @param {import("./form.js").Form} form
 * @param {string} name
 * @param {string} label
 * @param {FileOptions & import("./field.js").FieldOptions} options
 */
export function fileField(
  form,
  name,
  label,
  { medium, takes = "weights", most = 1, settings = [], preset, ...options },
) {
  const { accept, types, noun } = MEDIA[medium ?? takes];
  const current = () => /** @type {Chosen[]} */ (form.get(name));
  /** @param {Chosen} item */
  const add = (item) => form.set({ [name]: most === 1 ? [item] : [...current(), { ...item, ...preset?.(current()) }] });

  const list = h("ul", { class: "files" });
  const showFiles = keyedList(list, (/** @type {Chosen} */ item) =>
    fileRow(item, medium, settings, (changed) => {
      form.set({ [name]: current().flatMap((each) => each.id !== item.id ? [each] : changed ? [changed] : []) });
      if (!changed) choose.focus();
    }));
  const arriving = h("ul", { class: "files" });
  const errors = h("div", { class: "errors", "aria-live": "polite" });

  let previous = Promise.resolve(); // One at a time, so that they keep their order.
  /** @param {File} file */
  function take(file) {
    const stop = new AbortController();
    const bar = h("progress", { "aria-label": `Uploading ${file.name}` });
    const cancel = button("Cancel the upload", () => stop.abort(), { icon: "close", look: "quiet", bare: true });
    const line = h("li", {}, h("div", { class: "about" }, h("bdi", { class: "line" }, file.name), bar), cancel);
    arriving.append(line);
    stop.signal.addEventListener("abort", () => line.remove());
    previous = previous.then(async () => {
      if (stop.signal.aborted) return;
      try {
        const { id } = await upload(file, (fraction) => setProgress(bar, fraction), stop.signal);
        line.remove();
        add(chosen(id, { name: file.name }));
      } catch (error) {
        line.remove();
        if (!stop.signal.aborted) showFailure(errors, { message: `${file.name}: ${failureOf(error).message}` });
      }
    });
  }

  /** @param {File[]} files */
  function takeAll(files) {
    const room = most === 1 ? 1 : most - current().length - arriving.children.length;
    const excess = files.length > room && { message: `This takes at most ${most}, so the rest were left out.` };
    showFailure(errors, excess || null);
    files.slice(0, Math.max(room, 0)).forEach(take);
  }

  const input = h("input", { type: "file", accept, multiple: most > 1, hidden: true });
  input.addEventListener("change", () => {
    takeAll([...input.files ?? []]);
    input.value = "";
  });
  const choose = button("Choose", () => input.click(), { icon: "upload", look: "small" });
  /** @param {import("../api/types.js").Job} job */
  const addResult = async (job) => add(chosen(job.id, { name: titleOf(await withScript(job)) }));
  const fromLibrary = medium &&
    button("Library", () => pickResult(medium, addResult), { icon: "library", look: "small" });
  const record = medium === "speech" &&
    recordButton((file) => takeAll([file]), (failure) => showFailure(errors, failure));
  const invitation = h("span", { class: "muted" });
  const sources = h("div", { class: "sources" }, invitation, actions(choose, fromLibrary, record), input);
  const control = h("div", { role: "group", class: most === 1 && "single" }, list, arriving, sources, errors);
  dropZone(control, { types, take: takeAll, hasRoom: () => current().length + arriving.children.length < most });

  return field(form, name, label, control, {
    initial: [],
    write: (/** @type {Chosen[]} */ [first]) => first ? { [name]: first.file } : {},
    read: (request) => request[name] && [chosen(request[name])],
    problem: () => arriving.children.length > 0 && "Wait until the upload has finished.",
    show(/** @type {Chosen[]} */ items) {
      showFiles(items);
      invitation.textContent = !items.length ? `Drop ${noun}` : most === 1 ? "Drop to replace" : "Drop another";
    },
    ...options,
  });
}
