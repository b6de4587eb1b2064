// Deleting with undo: a thing is hidden at once, and the server hears of it when the offer lapses or the page closes.
import { shortened } from "../ui/format.js";
import { Signal } from "../ui/signal.js";
import { dismissToasts, toast, toastFailure } from "../ui/toast.js";
import { call, failureOf } from "./client.js";

/** The API paths of what is deleted, or about to be. */
export const trash = new Signal(/** @type {Set<string>} */ (new Set()));

addEventListener("pagehide", dismissToasts);

/**
 * @param {string} path
 * @param {string} name
 * @param {() => Promise<unknown>} [relist] For a path that may come to name something else, as a voice's does. Once
 *   this has fetched the list anew, the path is no longer hidden.
 */
export function discard(path, name, relist) {
  const release = () => {
    trash.value.delete(path);
    trash.set(trash.value);
  };
  const commit = async () => {
    try {
      await call("DELETE", path, undefined, { keepalive: true });
    } catch (error) {
      if (failureOf(error).code !== "not_found") {
        toastFailure(error);
        return release();
      }
    }
    await relist?.().then(release);
  };
  trash.set(trash.value.add(path));
  toast(`Deleted “${shortened(name, 40)}”.`, { action: ["Undo", release], onLapse: commit });
}

/** @param {{id: string}} job */
export const isKept = (job) => !trash.value.has(`/v1/jobs/${job.id}`);
