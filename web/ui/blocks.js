// Small pieces of layout that every screen shares.
import { h, setAttributes, uniqueId } from "./dom.js";
import { icon } from "./icon.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} title
 * @param {string} subtitle
 * @param {Child} aside
 * @param {Child[]} content
 */
export function screen(title, subtitle, aside, ...content) {
  const heading = h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, subtitle));
  return h("div", { class: "screen" }, h("header", { class: "screen-head" }, heading, aside), ...content);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  const id = uniqueId();
  return h("section", { class: "section", "aria-labelledby": id }, h("h2", { id }, title), ...content);
}

/** @param {Child[]} content */
export const card = (...content) => h("div", { class: "card" }, ...content);

/** @param {Child[]} content */
export const actions = (...content) => h("div", { class: "actions" }, ...content);

/**
 * @param {import("./icon.js").IconName} name
 * @param {string} title
 * @param {Child[]} advice
 */
export function emptyState(name, title, ...advice) {
  return h("div", { class: "empty" }, icon(name), h("strong", {}, title), h("p", {}, ...advice));
}

/**
 * @param {"info" | "warning" | "error"} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  return h("p", { class: `notice ${tone}` }, icon(tone === "info" ? "info" : "warning"), h("span", {}, ...content));
}

/** @param {[string, Child, Child?][]} rows A name, a value and perhaps a remark. One with no value is left out. */
export function facts(rows) {
  const shown = rows.filter(([, value]) => value).map(([name, value, remark]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value, remark && h("small", {}, remark)))
  );
  return h("dl", { class: "facts" }, ...shown);
}

/**
 * @param {HTMLProgressElement} bar
 * @param {number | null | undefined} fraction None if it is not known.
 */
export const setProgress = (bar, fraction) => setAttributes(bar, { value: fraction });
