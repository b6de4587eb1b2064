import { kindName, mediumOf, sizeOf } from "../api/job-words.js";
import { thumbnail } from "../media/thumbnail.js";
import { titleLine } from "../media/title-line.js";
import { actions, emptyState, notice } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h, renderer, setText } from "../ui/dom.js";
import { count, dotted, duration, moment } from "../ui/format.js";
import { icon } from "../ui/icon.js";
import { Results } from "./results.js";
import { virtualGrid } from "./virtual-grid.js";

/** @typedef {import("../api/types.js").Job} Job */

const TYPING_MS = 200;

/**
 * @param {Job} job
 * @param {(job: Job) => unknown} onChoose
 */
function tile(job, onChoose) {
  const art = thumbnail(job);
  if (job.result?.duration) art.append(h("span", { class: "tag" }, duration(job.result.duration)));
  const detail = mediumOf(job) === "speech" ? job.result?.voice : sizeOf(job.result);
  return h(
    "button",
    { type: "button", class: "tile", onclick: () => onChoose(job) },
    art,
    titleLine(job),
    h("small", { class: "line" }, dotted(kindName(job), moment(job.created_at), detail)),
  );
}

/**
 * Results to search and choose from.
 * @param {(job: Job) => unknown} onChoose
 * @param {import("../ui/dom.js").Child} [filter] Goes beside the search box.
 */
export function browser(onChoose, filter) {
  const results = new Results();
  const grid = virtualGrid(
    "Results",
    (/** @type {Job} */ job) => tile(job, onChoose),
    (first, end) => results.need(first, end),
  );
  const search = h("input", { type: "search", placeholder: "Search prompts and texts", "aria-label": "Search" });
  const total = h("small", { role: "status" });
  const message = h("div");
  const showMessage = renderer(message, (/** @type {{failure?: string, empty: boolean, words: boolean}} */ state) => {
    if (state.failure) return [notice("error", state.failure), actions(button("Try again", () => results.refresh()))];
    if (!state.empty) return [];
    if (state.words) return [emptyState("search", "Nothing matches", "Try fewer words.")];
    return [emptyState("library", "Nothing here yet", "Every result is kept here, with its recipe.")];
  });

  /** @type {string[]} */
  let kinds = [];
  const find = () => {
    results.find({ kinds, words: search.value.trim() });
    (element.closest(".dialog-body") ?? window).scrollTo(0, 0);
  };
  let timer = 0;
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(find, TYPING_MS);
  });

  results.changed.listen(() => {
    const { items, hasMore, settled, failure } = results;
    grid.show(items, !hasMore);
    if (settled) setText(total, hasMore ? `Over ${count(items.length, "result")}` : count(items.length, "result"));
    const empty = settled && !hasMore && !items.length;
    showMessage({ failure: failure?.message, empty, words: empty && search.value.trim() !== "" });
  });

  const bar = h(
    "div",
    { class: "toolbar" },
    h("div", { class: "search", role: "search" }, icon("search"), search),
    filter,
    total,
  );
  const element = h("div", { class: "browser" }, bar, message, grid.element);
  return {
    element,
    /** @param {string[]} wanted */
    showKinds(wanted) {
      kinds = wanted;
      results.find({ kinds, words: search.value.trim() });
    },
  };
}
