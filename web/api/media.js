// Files on the server. An id is an upload's or a succeeded job's.
import { ApiError, authorization, get, parse, refusal, UNREACHABLE, withQuery } from "./client.js";
import { titleOf } from "./job-words.js";
import { getJob } from "./jobs.js";
import { withScript } from "./script.js";

/** @typedef {import("./types.js").Media} Media */

const WAVEFORM_PEAKS = 1000;

/** @param {string} id */
const isJob = (id) => id.startsWith("job_");

/** @param {string} id */
export const contentUrl = (id) => `/v1/${isJob(id) ? "jobs" : "files"}/${id}/content`;

/**
 * @param {string} id
 * @param {number} size Of its longer side, at most.
 * @param {number} at In seconds.
 */
export const pictureUrl = (id, size, at = 0) => withQuery(`/v1/media/${id}/picture`, { at: at.toFixed(3), size });

/**
 * @param {string} id
 * @returns {Promise<string>}
 */
export const nameOf = async (id) =>
  isJob(id) ? titleOf(await getJob(id).then(withScript)) : (await get(`/v1/files/${id}`)).filename;

/** @type {Map<string, Promise<Media>>} */
const described = new Map();

/**
 * @param {string} id
 * @param {boolean} withWaveform It takes a pass over all of the sound.
 */
export function describe(id, withWaveform = false) {
  const key = `${id} ${withWaveform}`;
  const media = described.get(key) ?? get(`/v1/media/${id}`, { waveform: withWaveform ? WAVEFORM_PEAKS : null });
  described.set(key, media);
  media.catch(() => described.delete(key));
  return media;
}

/**
 * Not by fetch, which cannot tell how much it has sent.
 * @param {File} file
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<import("./types.js").Upload>}
 */
export function upload(file, onProgress, signal) {
  const form = new FormData();
  form.append("purpose", "user_data");
  form.append("file", file);
  const request = new XMLHttpRequest();
  request.open("POST", "/v1/files");
  for (const [name, value] of Object.entries(authorization())) request.setRequestHeader(name, value);
  request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
  signal.addEventListener("abort", () => request.abort());
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      if (request.status === 200) resolve(parse(request.responseText));
      else reject(request.status ? refusal(request.status, request.responseText) : new ApiError(UNREACHABLE));
    };
    request.send(form);
  });
}
