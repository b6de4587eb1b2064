import { failureOf } from "../api/client.js";
import { h } from "./dom.js";
import { icon } from "./icon.js";

const SHOWN_MS = 8000;
const MOST_SHOWN = 4;

export const toasts = h("div", { class: "toasts", role: "log", "aria-label": "Notifications" });

/** @type {Set<() => void>} Oldest first. */
const dismissals = new Set();

/**
 * A passing message, which stays while it has the pointer or the focus.
 * @param {string} message
 * @param {{action?: [string, () => unknown], onLapse?: () => unknown, failed?: boolean}} options `onLapse` is called
 *   if it goes without its action having been taken.
 */
export function toast(message, { action, onLapse, failed = false } = {}) {
  /** @param {(() => unknown) | undefined} then */
  const end = (then) => {
    if (!dismissals.delete(dismiss)) return;
    clearInterval(timer);
    element.remove();
    then?.();
  };
  const dismiss = () => end(onLapse);
  const timer = setInterval(() => element.matches(":hover, :focus-within") || dismiss(), SHOWN_MS);
  const element = h(
    "div",
    { class: "toast" },
    failed && icon("warning"),
    h("span", {}, message),
    action && h("button", { type: "button", class: "toast-action", onclick: () => end(action[1]) }, action[0]),
    h("button", { type: "button", "aria-label": "Dismiss", onclick: dismiss }, icon("close")),
  );
  toasts.append(element);
  dismissals.add(dismiss);
  if (dismissals.size > MOST_SHOWN) [...dismissals][0]();
}

export const dismissToasts = () => dismissals.forEach((dismiss) => dismiss());

// Outside a field, the usual keys take the newest offer to undo.
addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key !== "z" || !(ctrlKey || metaKey) || (target instanceof Element && target.matches("input, textarea"))) return;
  [...toasts.querySelectorAll("button")].filter((offer) => offer.textContent === "Undo").at(-1)?.click();
});

/** @param {unknown} error */
export const toastFailure = (error) => toast(failureOf(error).message, { failed: true });
