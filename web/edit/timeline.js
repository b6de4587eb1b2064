import { pictureUrl } from "../api/media.js";
import { picture } from "../media/picture.js";
import { waveform } from "../media/waveform.js";
import { fill, h, setAttributes, setVariables } from "../ui/dom.js";
import { clock } from "../ui/format.js";

/** @typedef {{start: number, end: number}} Span In seconds. */

const STILLS = 8;
const BARS = 160;

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * A filmstrip over a waveform, on which a span is picked by dragging or with two sliders.
 * @param {string} id
 * @param {import("../api/types.js").Media} media
 * @param {(span: Span, moved: number) => void} onPick `moved` is the time of the edge that moved.
 */
export function timeline(id, { duration, fps, sound, waveform: peaks }, onPick) {
  const frame = 1 / (fps ?? 1);
  const snap = (/** @type {number} */ seconds) => clamp(Math.round(seconds / frame) * frame, 0, duration);
  let view = { start: 0, end: duration };
  /** @type {Span | null} */
  let span = null;
  const share = (/** @type {number} */ seconds) => clamp((seconds - view.start) / (view.end - view.start), 0, 1);

  /**
   * @param {keyof Span} edge
   * @param {number} seconds
   */
  function moveEdge(edge, seconds) {
    if (!span) return;
    const at = edge === "start"
      ? clamp(snap(seconds), 0, span.end - frame)
      : clamp(snap(seconds), span.start + frame, duration);
    onPick({ ...span, [edge]: at }, at);
  }

  /** @param {keyof Span} edge */
  function handle(edge) {
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const step = event.shiftKey ? 1 : frame;
      /** @type {Record<string, number>} */
      const moves = { ArrowLeft: -step, ArrowDown: -step, ArrowRight: step, ArrowUp: step };
      const by = { ...moves, PageDown: -1, PageUp: 1, Home: -duration, End: duration }[event.key];
      if (!by || !span) return;
      event.preventDefault();
      moveEdge(edge, span[edge] + by);
    };
    const range = { "aria-valuemin": 0, "aria-valuemax": duration, "aria-label": `The span's ${edge}` };
    return h("div", { class: `handle ${edge}`, role: "slider", tabindex: 0, ...range, onkeydown });
  }

  const handles = { start: handle("start"), end: handle("end") };
  const selection = h("div", { class: "selection" }, handles.start, handles.end);
  const tracks = h("div", { class: "tracks" });
  const strip = h("div", { class: "strip" }, tracks, h("div", { class: "playhead" }), selection);
  const ruler = h("div", { class: "ruler", "aria-hidden": "true" });

  function draw() {
    const at = (/** @type {number} */ part) => view.start + part * (view.end - view.start);
    const stills = Array.from(
      { length: STILLS },
      (_, index) => picture(pictureUrl(id, 240, at((index + 0.5) / STILLS))),
    );
    const [first, end] = [view.start, view.end].map((seconds) => seconds / duration * peaks.length);
    const heard = sound ? waveform(peaks.slice(Math.floor(first), Math.ceil(end)), BARS) : h("small", {}, "No sound");
    fill(tracks, h("div", { class: "stills" }, ...stills), heard);
    fill(ruler, ...[0, 0.25, 0.5, 0.75, 1].map((part) => h("span", {}, clock(at(part)))));
  }

  /** @param {Span | null} wanted As typed, so it may be no span at all. Null if none is being picked. */
  function show(wanted) {
    const start = clamp(wanted?.start || 0, 0, duration - frame);
    span = wanted && { start, end: clamp(wanted.end || 0, start + frame, duration) };
    selection.hidden = !span;
    if (!span) return;
    setVariables(strip, { from: share(span.start), to: share(span.end) });
    for (const edge of /** @type {const} */ (["start", "end"])) {
      const seconds = Number(span[edge].toFixed(3));
      setAttributes(handles[edge], { "aria-valuenow": seconds, "aria-valuetext": `${seconds} seconds` });
    }
  }

  /** @param {PointerEvent} event */
  function timeAt(event) {
    const box = strip.getBoundingClientRect();
    return view.start + clamp((event.clientX - box.left) / box.width, 0, 1) * (view.end - view.start);
  }

  // A drag moves the handle or the span that it began on, or else draws a new span.
  strip.addEventListener("pointerdown", (down) => {
    if (!span || down.button !== 0) return;
    const [held, from] = [span, timeAt(down)];
    strip.setPointerCapture(down.pointerId);
    strip.onpointermove = (event) => {
      const by = timeAt(event) - from;
      if (down.target === handles.start) return moveEdge("start", held.start + by);
      if (down.target === handles.end) return moveEdge("end", held.end + by);
      if (down.target === selection) {
        const start = clamp(snap(held.start + by), 0, duration - (held.end - held.start));
        return onPick({ start, end: start + held.end - held.start }, start);
      }
      const [start, end] = [snap(from), snap(from + by)].sort((a, b) => a - b);
      if (end > start) onPick({ start, end }, snap(from + by));
    };
  });
  strip.addEventListener("lostpointercapture", () => strip.onpointermove = null);

  draw();
  return {
    element: h("div", { class: "timeline", role: "group", "aria-label": "Filmstrip" }, strip, ruler),
    show,
    /** @param {number} seconds */
    showPlayhead: (seconds) => setVariables(strip, { playhead: share(seconds) }),
    /** @param {boolean} near Whether to show the span with a margin, or the whole clip. */
    zoom(near) {
      const margin = span ? Math.max(span.end - span.start, 8 * frame) : 0;
      view = near && span
        ? { start: Math.max(0, span.start - margin), end: Math.min(duration, span.end + margin) }
        : { start: 0, end: duration };
      draw();
      show(span);
    },
  };
}
