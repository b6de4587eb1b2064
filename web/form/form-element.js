import { failureOf } from "../api/client.js";
import { whileBusy } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icon.js";

/** @typedef {import("./form.js").Form} Form */
/** @typedef {import("../ui/dom.js").Child} Child */

/**
 * Runs an action on a form that is complete, and takes the user to the field at fault if it fails.
 * @param {Form} form
 * @param {() => unknown} action
 */
export async function attempt(form, action) {
  try {
    form.report(null);
    await action();
  } catch (error) {
    const place = form.report(failureOf(error));
    place.scrollIntoView({ block: "center" });
    /** @type {HTMLElement | null} */
    const control = place.querySelector(
      "textarea, select, input:checked, input:not([type=file], [type=radio]), button",
    );
    control?.focus({ preventScroll: true });
  }
}

/**
 * A form that is sent by its submit button, or by Ctrl or Cmd and Enter.
 * @param {Form} form
 * @param {() => unknown} action
 * @param {import("../ui/dom.js").Attributes} attributes
 * @param {Child[]} content
 */
export function formElement(form, action, attributes, ...content) {
  const element = h("form", { novalidate: true, ...attributes }, ...content);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(element.querySelector("[type=submit]") ?? element, () =>
      attempt(form, () => {
        form.check();
        return action();
      }));
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const sends = event.ctrlKey || event.metaKey;
    if (sends && !event.repeat) element.requestSubmit();
    // Enter in a small field must not start a render.
    const stray = event.target instanceof HTMLInputElement && (event.repeat || element.querySelector("textarea"));
    if (sends || stray) event.preventDefault();
  });
  return element;
}

/**
 * @param {string} label
 * @param {import("../ui/icon.js").IconName} [symbol]
 */
export function submitButton(label, symbol) {
  return h("button", { type: "submit", class: "button primary" }, symbol && icon(symbol), h("span", {}, label));
}

/** @param {Child[]} fields Side by side, as far as they fit. */
export const row = (...fields) => h("div", { class: "row" }, ...fields);

/** @param {Child[]} fields */
export const stack = (...fields) => h("div", { class: "stack" }, ...fields);

/**
 * Fields that are folded away until they are wanted.
 * @param {string} title
 * @param {Child[]} fields
 */
export function fold(title, ...fields) {
  return h("details", { class: "fold" }, h("summary", {}, title, icon("down")), stack(...fields));
}
