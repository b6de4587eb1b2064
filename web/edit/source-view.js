import { describe } from "../api/media.js";
import { clipView } from "../media/clip-view.js";
import { actions } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { fill, h, onlyChanges, setAttributes } from "../ui/dom.js";
import { typedNumber } from "../ui/format.js";
import { timeline } from "./timeline.js";

const FIRST_SPAN_SECONDS = 2;

/**
 * @param {import("../form/form.js").Form} form
 * @param {string} id
 * @param {import("../api/types.js").Media} media
 */
function viewOf(form, id, media) {
  const span = () => ({ start: typedNumber(form.get("start")), end: typedNumber(form.get("end")) });
  /** @param {import("./timeline.js").Span} chosen */
  const setSpan = ({ start, end }) =>
    form.set({ start: `${Number(start.toFixed(3))}`, end: `${Number(end.toFixed(3))}` });

  const clip = clipView(id, { controls: true, "aria-label": "The source" });
  const strip = timeline(id, media, (chosen, moved) => {
    setSpan(chosen);
    clip.seek(moved);
  });

  let stopAt = Infinity;
  clip.video.addEventListener("pause", () => stopAt = Infinity);
  clip.video.addEventListener("timeupdate", () => {
    strip.showPlayhead(clip.video.currentTime);
    if (clip.video.currentTime >= stopAt) clip.video.pause();
  });
  const playSpan = async () => {
    clip.seek(span().start || 0);
    await clip.video.play();
    stopAt = span().end;
  };

  let zoomed = false;
  const zoom = button("Zoom in", () => {
    zoomed = !zoomed;
    setAttributes(zoom, { "aria-pressed": String(zoomed) });
    strip.zoom(zoomed);
  }, { icon: "search", look: "small" });
  setAttributes(zoom, { "aria-pressed": "false" });
  const spanTools = actions(button("Play the span", playSpan, { icon: "play", look: "small" }), zoom);

  // A span from another clip may lie outside this one.
  if (!(span().start < Math.min(span().end, media.duration))) {
    const length = Math.min(FIRST_SPAN_SECONDS, media.duration / 2);
    setSpan({ start: (media.duration - length) / 2, end: (media.duration + length) / 2 });
  } else if (span().end > media.duration) {
    setSpan({ ...span(), end: Math.floor(1000 * media.duration) / 1000 });
  }
  return {
    parts: [clip.element, strip.element, spanTools],
    update() {
      spanTools.hidden = form.get("tool") !== "retake";
      strip.show(spanTools.hidden ? null : span());
    },
  };
}

/**
 * The form's clip, to watch and to pick a span from.
 * @param {import("../form/form.js").Form} form
 */
export function sourceView(form) {
  const element = h("div", { class: "source" });
  const clip = () => form.get("clip")[0]?.file;
  /** @type {ReturnType<typeof viewOf> | null} */
  let view = null;
  const open = onlyChanges(async (/** @type {string | undefined} */ id) => {
    view = null;
    fill(element);
    const media = id && await describe(id, true).catch(() => null); // The form's dry run gives the server's reason.
    if (!id || id !== clip() || !media || !media.fps) return;
    view = viewOf(form, id, media);
    view.update();
    fill(element, ...view.parts);
  });
  form.changed.watch(() => {
    open(clip());
    view?.update();
  });
  return element;
}
