// The forms that keep a draft, and the ways to send something to one from another screen.
import { titleOf } from "../api/job-words.js";
import { go } from "../shell/route.js";
import { chosen } from "./file-field.js";
import { Form } from "./form.js";

/** @typedef {import("../api/types.js").Job} Job */

/** By the address of each one's screen. */
export const forms = {
  "speak": new Form("speak"),
  "books": new Form("book"),
  "make/video": new Form("video"),
  "make/image": new Form("image"),
  "make/talk": new Form("talk"),
  "edit": new Form("edit"),
};

/** @typedef {keyof typeof forms} FormName */

/**
 * The form that makes such a job.
 * @param {Job} job
 * @returns {FormName}
 */
export function formOf({ kind, request }) {
  if (kind === "speech") return request?.lines ? "books" : "speak";
  if (kind === "image" || kind === "talk") return `make/${kind}`;
  return kind === "video" && !request?.control ? "make/video" : "edit";
}

/** @param {Job} job With its whole request. */
export function reuse(job) {
  go(formOf(job));
  forms[formOf(job)].load(job.request ?? {});
}

/**
 * Puts a result into a file field.
 * @param {Job} job
 * @param {FormName} name
 * @param {string} field
 * @param {import("../api/types.js").Fields} others
 */
export function sendTo(job, name, field, others = {}) {
  go(name);
  forms[name].set({ [field]: [chosen(job.id, { name: titleOf(job) })], ...others });
}
