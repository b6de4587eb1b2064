// A talking clip whose speech was approved holds only that job's id. Its script and its voice are in that job.
import { failureOf } from "./client.js";
import { getJob } from "./jobs.js";

/** @typedef {import("./types.js").Job} Job */

/** @type {Map<string, Promise<Job | null>>} */
const takes = new Map();

/** @param {string} id */
function takeOf(id) {
  const take = takes.get(id) ?? getJob(id).catch((error) => {
    if (failureOf(error).code !== "not_found") takes.delete(id);
    return null;
  });
  takes.set(id, take);
  return take;
}

/**
 * A job as it is shown and reused. Any other than such a clip, or one whose speech is deleted, stays as it is.
 * @param {Job} job
 * @returns {Promise<Job>}
 */
export async function withScript(job) {
  const take = job.kind === "talk" && job.request?.audio?.startsWith("job_") && await takeOf(job.request.audio);
  if (!take || take.kind !== "speech") return job;
  const { text, voice, speed, language, model } = take.request ?? {};
  const script = Object.entries({ text, voice, speed, language, speech_model: model }).filter(([, value]) => value);
  return {
    ...job,
    request: { ...job.request, ...Object.fromEntries(script) },
    result: job.result && { ...job.result, voice: take.result?.voice },
  };
}
