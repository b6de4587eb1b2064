// How a job is named and described.
import { dotted, duration, fileSize, words } from "../ui/format.js";

/** @typedef {import("./types.js").Job} Job */

export const CLIP_KINDS = ["video", "retake", "extend", "bridge", "talk"];
export const KINDS_OF_MEDIUM = { video: CLIP_KINDS, image: ["image"], speech: ["speech"] };

/** @typedef {keyof typeof KINDS_OF_MEDIUM} Medium */

/** @type {Record<string, string>} */
const KINDS = { talk: "Talking clip", extend: "Extension", pull: "Download" };

/** @type {Record<string, string>} */
const PHASES = {
  waiting_for_lease: "Waiting for the GPU",
  waiting_for_node: "Waiting for a machine",
  warming: "Warming up",
  waiting_for_cloud: "Waiting for the LTX cloud",
  enhancing_prompt: "Enhancing the prompt",
  encoding_prompt: "Reading the prompt",
  encoding_images: "Reading the photos",
  encoding_source: "Reading the source",
  loading: "Loading the model",
  joining: "Joining the lines",
  first_stage: "Stage one",
  second_stage: "Stage two",
};

const STAGES = ["first_stage", "second_stage", "denoising"]; // The others count blocks, frames or hundredths.

/** @param {Job} job */
export const isBook = (job) => job.kind === "speech" && job.request?.lines === true;

/** @param {Job} job */
export const kindName = (job) => isBook(job) ? "Book" : KINDS[job.kind] ?? words(job.kind);

/**
 * What a job makes. Those of one medium share a lane, except that images go with clips.
 * @param {Job} job
 * @returns {Medium}
 */
export const mediumOf = (job) => job.kind === "speech" || job.kind === "image" ? job.kind : "video";

/**
 * @param {Job} job
 * @returns {string}
 */
export function titleOf(job) {
  const { text, prompt, model } = job.request ?? {};
  const said = isBook(job) ? text?.replace(/^(?:\s*\[voice [^\n]*\n)*[\s#]*/i, "") : text;
  return (job.kind === "pull" ? model : job.result?.title || said || prompt) || kindName(job);
}

/** @param {import("./types.js").Fields | null} made A plan or a result. */
export const sizeOf = (made) => made?.width ? `${made.width} × ${made.height}` : "";

/** @param {import("./types.js").Progress} progress Its `step` counts what is done. */
function stepOf({ phase, step, steps }) {
  if (steps <= 1) return "";
  if (phase === "downloading") return `${fileSize(step)} of ${fileSize(steps)}`;
  if (STAGES.includes(phase)) return `step ${Math.min(step + 1, steps)} of ${steps}`;
  return `${Math.floor(100 * step / steps)}%`;
}

/** @param {Job} job */
export function statusOf(job) {
  if (job.cancelling && job.status === "running") return "Stopping";
  if (job.status === "queued") return job.position ? `Waiting, with ${job.position} ahead` : "Next";
  if (job.status === "succeeded") {
    return `Done in ${duration((job.finished_at ?? 0) - (job.started_at ?? job.created_at))}`;
  }
  if (job.status === "cancelled" && job.kind === "pull") return "Paused";
  if (!job.progress) return words(job.status);
  const { phase, part, parts, eta_seconds: eta } = job.progress;
  return dotted(
    PHASES[phase] ?? words(phase),
    parts > 1 && `part ${part + 1} of ${parts}`,
    stepOf(job.progress),
    eta !== null && `about ${duration(Math.ceil(eta))} left`,
  );
}

/**
 * A name for its file, from its first words.
 * @param {string} title
 * @param {string} extension
 */
export function fileName(title, extension) {
  const stem = (title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["kinevox"]).slice(0, 6).join("-");
  return `${[...stem].slice(0, 60).join("")}.${extension}`;
}
