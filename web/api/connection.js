// The page's one event stream. A browser has six connections to a server for all of its tabs, so a hidden tab holds
// none: it looks in now and then while there are jobs to wait for, and catches up when it is shown.
import { Signal } from "../ui/signal.js";
import { locked, send } from "./client.js";
import { catchUp, forget, noteJob, unfinishedJobs } from "./jobs.js";
import { serverEvents } from "./server-events.js";

const SILENCE_MS = 45_000; // Three of the server's keep-alives.
const LOOK_IN_MS = 10_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;

export const connected = new Signal(true);

/** Set each time that the page has caught up, after it may have missed changes. */
export const caughtUp = new Signal(undefined);

/**
 * Follows the stream until the tab is hidden or the server ends it, as it does when its key changes. Throws if it
 * cannot be joined, or falls silent.
 * @param {() => unknown} onReady
 */
async function follow(onReady) {
  const stream = new AbortController();
  /** @type {Set<string> | null} The unfinished jobs, until the server has listed them all. */
  let listed = new Set();
  let leaving = false;
  const leaveIfHidden = () => {
    leaving = document.hidden && !listed;
    if (leaving) stream.abort();
  };
  document.addEventListener("visibilitychange", leaveIfHidden, { signal: stream.signal });
  addEventListener("offline", () => stream.abort(), { signal: stream.signal });
  let watchdog = setTimeout(() => stream.abort(), SILENCE_MS);
  try {
    for await (const event of serverEvents(await send("GET", "/v1/events", undefined, { signal: stream.signal }))) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stream.abort(), SILENCE_MS);
      if (event?.name === "job") {
        listed?.add(event.data.id);
        noteJob(event.data);
      } else if (event?.name === "deleted") {
        forget(event.data.id);
      } else if (event?.name === "ready" && listed) {
        await catchUp(listed);
        listed = null;
        onReady();
        leaveIfHidden();
      }
    }
    throw new Error("The stream has ended.");
  } catch (error) {
    if (!leaving && (listed || stream.signal.aborted)) throw error;
  } finally {
    clearTimeout(watchdog);
    stream.abort();
  }
}

/**
 * Resolves when the tab is shown or the network is back, or after a time if one is given.
 * @param {number} [ms]
 */
async function pause(ms) {
  const waiting = new AbortController();
  await new Promise((resolve) => {
    if (ms) setTimeout(resolve, ms);
    document.addEventListener("visibilitychange", resolve, { signal: waiting.signal });
    addEventListener("online", resolve, { signal: waiting.signal });
  });
  waiting.abort();
}

/** @param {() => unknown} onShown Called each time that the page has caught up while it can be seen. */
export async function followJobs(onShown) {
  let retry = FIRST_RETRY_MS;
  let first = true;
  while (!locked.value) {
    try {
      await follow(() => {
        retry = FIRST_RETRY_MS;
        connected.set(true);
        if (document.hidden && !first) return;
        first = false;
        caughtUp.set(undefined);
        onShown();
      });
      if (document.hidden) await pause(unfinishedJobs().length ? LOOK_IN_MS : undefined);
      else await pause(FIRST_RETRY_MS);
    } catch {
      connected.set(false);
      await pause(document.hidden ? LOOK_IN_MS : retry);
      retry = Math.min(2 * retry, LONGEST_RETRY_MS);
    }
  }
}
