import { sizeOf } from "../api/job-words.js";
import { cropPreview } from "../media/crop-preview.js";
import { facts, notice } from "../ui/blocks.js";
import { h, renderer, setAttributes, setVariables } from "../ui/dom.js";
import { count, dotted, duration, memorySize } from "../ui/format.js";

/** @typedef {import("../api/types.js").Fields} Fields */
/** @typedef {import("../api/types.js").DryRun} DryRun */

const MOST_CROPS = 4;

/** @param {Fields} plan */
function lengthOf({ frames, fps, duration: seconds, estimated, parts }) {
  if (!frames) return [];
  const detail = dotted(
    `${count(frames, "frame")} at ${Number(fps.toFixed(3))} fps`,
    parts > 1 && `made in ${parts} parts`,
  );
  return [`${estimated ? "About " : ""}${duration(seconds)}`, detail];
}

/** @param {Fields} memory */
function memoryOf({ peak_bytes: peak, available_bytes: available, streamed_blocks: streamed, tile_size: tile }) {
  const meter = h("meter", { value: peak, max: available, "aria-label": "Share of the memory" });
  const remark = dotted(streamed > 0 && `${count(streamed, "block")} streamed`, tile && "decoded in tiles");
  return [h("span", { class: "gauge" }, `${memorySize(peak)} of ${memorySize(available)}`, meter), remark];
}

/** @param {DryRun} dryRun */
function describePlan({ plan, route, notes }) {
  if (!plan) return [];
  const [length, lengthDetail] = lengthOf(plan);
  const [memory, memoryDetail] = route.engine === "cloud" ? [] : memoryOf(plan.plan);
  const window = plan.window && sizeOf(plan.window) !== sizeOf(plan) && `The model works at ${sizeOf(plan.window)}`;
  return [
    facts([
      ["Size", sizeOf(plan), window],
      ["Length", length, lengthDetail],
      ["Steps", plan.steps?.toString()],
      ["Engine", route.engine === "cloud" ? "The LTX cloud" : `${route.engine} on ${route.device}`, route.reason],
      ["Memory", memory, memoryDetail],
    ]),
    route.quality_warning && notice("warning", route.quality_warning),
    ...notes.map((note) => notice("info", note)),
  ];
}

/** What a request would make, from the server's dry run. */
export function planView() {
  const frame = h("div", { class: "plan-frame" });
  const showFrame = renderer(
    frame,
    (/** @type {{width: number, height: number, photos: string[]} | string} */ state) => {
      if (typeof state === "string") return [h("p", { class: "muted" }, state)];
      if (state.photos.length) return state.photos.map((id) => cropPreview(id, state.width / state.height));
      return [setVariables(h("div", { class: "outline" }, sizeOf(state)), { shape: state.width / state.height })];
    },
  );
  const details = h("div", { class: "stack" });
  const showDetails = renderer(details, (/** @type {DryRun | null} */ dryRun) => dryRun ? describePlan(dryRun) : []);
  const element = h("section", { class: "plan", "aria-label": "Plan" }, frame, details);
  showFrame("Working out the plan…");

  return {
    element,
    markStale: () => setAttributes(element, { "aria-busy": "true" }),
    /** @param {string} message Why there is no plan. */
    say(message) {
      element.removeAttribute("aria-busy");
      showFrame(message);
      showDetails(null);
    },
    /** @param {DryRun} dryRun */
    show(dryRun) {
      element.removeAttribute("aria-busy");

      const photos = [dryRun.request.image ?? []].flat().map((each) => each.file ?? each).slice(0, MOST_CROPS);
      showFrame({ width: dryRun.plan?.width, height: dryRun.plan?.height, photos });
      showDetails({ ...dryRun, request: {}, plan: { ...dryRun.plan, seed: null } });
    },
  };
}
