import { describe } from "../api/media.js";
import { h, setAttributes, setVariables } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { segments } from "../ui/segments.js";
import { clipView } from "./clip-view.js";
import { playButton } from "./play-button.js";

const MOST_DRIFT_SECONDS = 0.12;

/**
 * The clip that a job began with, if it had one.
 * @param {import("../api/types.js").Job} job
 * @returns {string | undefined}
 */
export const sourceOf = (job) => job.request?.clip ?? job.request?.control;

/**
 * In seconds. The result's `span` counts frames, which tell no time in footage of a variable rate.
 * @param {import("../api/types.js").Job} job
 * @param {number} sourceSeconds
 */
function newPart({ kind, request, result }, sourceSeconds) {
  const { duration, span, fps } = result ?? {};
  if (kind === "retake") return [request?.start, Math.min(request?.end, duration)];
  if (kind === "extend") return request?.at === "start" ? [0, duration - sourceSeconds] : [sourceSeconds, duration];
  if (kind === "bridge") return [sourceSeconds, sourceSeconds + (request?.seconds ?? (span.end - span.first) / fps)];
  return [0, duration];
}

/**
 * A result over its source, in step, with a divider to drag between them.
 * @param {import("../api/types.js").Job} job
 * @param {string} source
 */
export function comparison(job, source) {
  const { duration, fps } = job.result ?? {};
  const before = clipView(source, { muted: true });
  const after = clipView(job.id);
  let sourceSeconds = Infinity;
  let offset = 0; // Where the source begins in the result.

  const divider = h("input", {
    type: "range",
    class: "divider",
    value: 50,
    "aria-label": "Divider between before and after",
  });
  const beforeLayer = h("div", { class: "before" }, before.element);
  const tags = ["Before", "After"].map((text) => h("span", { class: "tag" }, text));
  const frame = h("div", { class: "comparison" }, after.element, beforeLayer, ...tags, divider);
  divider.addEventListener("input", () => setVariables(frame, { divider: `${divider.value}%` }));

  const seek = h("input", { type: "range", max: duration, step: 1 / fps, value: 0, "aria-label": "Position" });
  const time = h("span", { class: "time" }, clock(0));
  const follow = () => {
    const { currentTime, paused } = after.video;
    const at = currentTime - offset;
    const exists = at >= 0 && at <= sourceSeconds;
    beforeLayer.classList.toggle("absent", !exists);
    if (exists && Math.abs(before.video.currentTime - at) > (paused ? 0 : MOST_DRIFT_SECONDS)) before.seek(at);
    if (paused || !exists) before.video.pause();
    else if (!before.video.ended) before.video.play().catch(() => {}); // It is then shown as stills.
    seek.valueAsNumber = currentTime;
    setAttributes(seek, { "aria-valuetext": time.textContent = clock(currentTime) });
  };
  for (const name of ["timeupdate", "play", "pause", "seeking"]) after.video.addEventListener(name, follow);
  seek.addEventListener("input", () => after.seek(seek.valueAsNumber));

  const track = h("div", { class: "scrubber" }, seek);
  describe(source).then((media) => {
    sourceSeconds = media.duration;
    if (job.request?.at === "start") offset = duration - sourceSeconds;
    const [from, to] = newPart(job, sourceSeconds);
    setVariables(track, { from: from / duration, to: to / duration });
    after.seek((from + to) / 2); // The two differ there.
  }, () => {}); // Its view says that it is gone.

  /** @param {string} heard */
  const hear = (heard) => {
    before.video.muted = heard !== "before";
    after.video.muted = heard !== "after";
    sound.show(heard);
  };
  const sound = segments("Sound", [["before", "Hear before"], ["after", "Hear after"]], hear);
  hear("after");
  const controls = h("div", { class: "player" }, playButton(after.video), track, time, sound.element);
  return h("div", { class: "stack" }, frame, controls);
}
