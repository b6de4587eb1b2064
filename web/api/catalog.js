// The server's models and voices.
import { Signal } from "../ui/signal.js";
import { toastFailure } from "../ui/toast.js";
import { failureOf, get, UNREACHABLE } from "./client.js";
import { ended } from "./jobs.js";

/** @typedef {import("./types.js").Model} Model */

/** Null until they are known. */
export const models = new Signal(/** @type {Model[] | null} */ (null));
export const voices = new Signal(/** @type {import("./types.js").Voice[] | null} */ (null));

let latest = 0;

export async function refreshCatalog() {
  const turn = ++latest;
  try {
    const [modelList, voiceList] = await Promise.all([get("/v1/models"), get("/v1/audio/voices")]);
    if (turn !== latest) return;
    models.set(modelList.data);
    voices.set(voiceList.data);
  } catch (error) {
    if (failureOf(error) !== UNREACHABLE) toastFailure(error); // A lost connection has its own banner.
  }
}

ended.listen((job) => job.kind === "pull" && refreshCatalog());

/**
 * Why a model cannot be used now, or "" if it can.
 * @param {Model} model
 */
export function obstacle(model) {
  if (!model.runnable) return model.reason ?? "it cannot run here";
  return model.on_disk ? "" : "not downloaded";
}
