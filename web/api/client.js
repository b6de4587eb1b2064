// Calls to the server's public API.
import { Signal } from "../ui/signal.js";
import { recall, remember } from "../ui/storage.js";

/** @typedef {import("./types.js").Failure} Failure */
/** @typedef {Record<string, string | number | null | undefined>} Query */

export const UNREACHABLE = { code: "unreachable", message: "The server does not answer. Check that it is running." };

export class ApiError extends Error {
  /** @param {Failure} failure */
  constructor(failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/**
 * @param {unknown} error
 * @returns {Failure}
 */
export function failureOf(error) {
  if (error instanceof ApiError) return error.failure;
  return { message: error instanceof Error ? error.message : String(error) };
}

/** Whether the server has asked for a key that the page lacks. */
export const locked = new Signal(false);

/** @type {string | null} */
let key = recall("key");

/** Set when the key has changed, here or in another tab. */
export const rekeyed = new Signal(undefined);

/** @type {Promise<unknown> | null} The server is taking a new key, so no other request can know which to send. */
let changing = null;

/** @param {string | null} value */
function noteKey(value) {
  if (value === key) return;
  key = value;
  rekeyed.set(undefined);
}
addEventListener("storage", () => noteKey(recall("key")));

export const hasKey = () => Boolean(key);

/** @param {string | null} value */
export function useKey(value) {
  remember("key", value);
  noteKey(value);
}

/**
 * Gives the server a new key, or none, and goes on with that.
 * @param {string | null} value
 */
export function changeKey(value) {
  const change = call("PATCH", "/v1/settings", { api_key: value }).then((settings) => {
    useKey(value);
    return settings;
  });
  changing = change.catch(() => {}).then(() => changing = null);
  return change;
}

/** @returns {Record<string, string>} */
export const authorization = () => key ? { Authorization: `Bearer ${key}` } : {};

/**
 * @param {string} path
 * @param {Query} query
 */
export function withQuery(path, query) {
  const pairs = Object.entries(query).filter(([, value]) => value || value === 0);
  const text = pairs.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&");
  return text ? path + (path.includes("?") ? "&" : "?") + text : path;
}

/**
 * An address for a picture or a player, which cannot send a header. It holds the key, so it is made when it is used,
 * and never for a link.
 * @param {string} path
 */
export const keyed = (path) => withQuery(path, { api_key: key });

// A seed has 64 bits and a JavaScript number 53, so in the page it is a string. Inside a JSON string every quote is
// escaped, so these patterns match only the key.
/** @param {string} text */
export const parse = (text) => JSON.parse(text.replace(/"seed":(\d+)/g, '"seed":"$1"'));
/** @param {unknown} body */
const stringify = (body) => JSON.stringify(body).replace(/"seed":"0*(\d+)"/g, '"seed":$1');

/**
 * @param {number} status
 * @param {string} text The answer's body, which a proxy may have written.
 */
export function refusal(status, text) {
  try {
    return new ApiError({ ...parse(text).error, message: parse(text).error.message });
  } catch {
    return new ApiError({ message: `The server answered with the status ${status}. Try again.` });
  }
}

/**
 * The response, if it is a success.
 * @param {string} method
 * @param {string} path
 * @param {object} [body] JSON, or a FormData.
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function send(method, path, body, options = {}) {
  const json = body && !(body instanceof FormData);
  if (changing) await changing;
  const sentKey = key;
  const response = await fetch(path, {
    method,
    body: json ? stringify(body) : /** @type {FormData | undefined} */ (body),
    ...options,
    headers: { ...authorization(), ...(json && { "Content-Type": "application/json" }), ...options.headers },
  }).catch((error) => {
    throw options.signal?.aborted ? error : new ApiError(UNREACHABLE);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (method !== "PATCH") await changing; // Only the change itself is a PATCH.
    if (key !== sentKey) return send(method, path, body, options);
    if (!locked.value) locked.set(true);
  }
  throw refusal(response.status, await response.text());
}

/**
 * The JSON of the answer.
 * @type {(...call: Parameters<typeof send>) => Promise<any>}
 */
export const call = async (...details) => parse(await (await send(...details)).text());

/**
 * @param {string} path
 * @param {Query} query
 */
export const get = (path, query = {}) => call("GET", withQuery(path, query));
