// The unfinished jobs and the latest that have ended, as the event stream keeps them.
import { Signal } from "../ui/signal.js";
import { call, failureOf, get } from "./client.js";

/** @typedef {import("./types.js").Job} Job */

const ENDED_KEPT = 50;
const REDRAW_MS = 40;

/** @type {Map<string, Job>} */
const known = new Map();

/** Newest first. Null until the server has told them. */
export const jobs = new Signal(/** @type {Job[] | null} */ (null));

/** Each job that ends while the page is open. */
export const ended = /** @type {Signal<Job>} */ (new Signal(/** @type {any} */ (null)));

/** The id of each job that is deleted. */
export const deleted = new Signal("");

/** @param {Job} job */
export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

export const unfinishedJobs = () => [...known.values()].filter(isUnfinished);

/** @type {(a: {id: string}, b: {id: string}) => number} */
export const newestFirst = (a, b) => a.id < b.id ? 1 : -1;

let loaded = false;
let redraw = 0;

// One redraw serves a burst of events.
function publish() {
  if (!loaded || redraw) return;
  redraw = setTimeout(() => {
    redraw = 0;
    const over = [...known.values()].filter((job) => !isUnfinished(job));
    over.sort((a, b) => (b.finished_at ?? 0) - (a.finished_at ?? 0));
    for (const job of over.slice(ENDED_KEPT)) known.delete(job.id);
    jobs.set([...known.values()].sort(newestFirst));
  }, REDRAW_MS);
}

/** @param {Job} job */
export function noteJob(job) {
  const before = known.get(job.id);
  known.set(job.id, job);
  if (!isUnfinished(job) && (!before || isUnfinished(before))) ended.set(job);
  publish();
}

/** @param {string} id */
export function forget(id) {
  known.delete(id);
  deleted.set(id);
  publish();
}

/**
 * With its whole request.
 * @param {string} id
 * @returns {Promise<Job>}
 */
export const getJob = (id) => get(`/v1/jobs/${id}`);

/**
 * Learns what became of the jobs while nobody listened.
 * @param {Set<string>} unfinished Those that the server has just listed.
 */
export async function catchUp(unfinished) {
  /** @type {import("./types.js").Page<Job>} */
  const page = await get("/v1/jobs", { status: "succeeded,failed,cancelled", limit: ENDED_KEPT });
  const latest = new Map(page.data.map((job) => [job.id, job]));
  for (const job of [...known.values()]) {
    if (!isUnfinished(job)) known.delete(job.id);
    else if (!unfinished.has(job.id)) {
      try {
        noteJob(latest.get(job.id) ?? await getJob(job.id));
      } catch (error) {
        if (failureOf(error).code !== "not_found") throw error;
        forget(job.id);
      }
    }
  }
  for (const job of page.data) if (!known.has(job.id)) known.set(job.id, job);
  loaded = true;
  publish();
}

/**
 * A browser sends a POST again by itself if its connection drops, which must not order a second clip from the cloud.
 * @param {import("./types.js").Fields} request
 * @returns {Promise<Job>}
 */
export function submit(request) {
  const once = `studio-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  return call("POST", "/v1/jobs", request, { headers: { "Idempotency-Key": once } });
}

/**
 * @param {string} model
 * @returns {Promise<Job>}
 */
export const pull = (model) => call("POST", "/v1/models/pull", { model });

/** @param {string} id */
export const cancel = (id) => call("POST", `/v1/jobs/${id}/cancel`);

/**
 * @param {string} id
 * @param {string | null} before Another waiting job of its lane, or null for the end.
 */
export const move = (id, before) => call("POST", `/v1/jobs/${id}/move`, { before });

/** @param {string} id */
export async function retry(id) {
  const { kind, request } = await getJob(id);
  return kind === "pull" ? pull(request?.model) : submit(request ?? {});
}
