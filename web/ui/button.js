import { h } from "./dom.js";
import { icon } from "./icon.js";
import { toastFailure } from "./toast.js";

const LINGER_MS = 600;

/** Ends an action that queues a job. The server answers so soon that a double click would queue two. */
export const linger = () => new Promise((resolve) => setTimeout(resolve, LINGER_MS));

// Enter, held down, presses a button once.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
});

/**
 * A button that takes no second click while its action runs, and shows a failure that the action lets out.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{icon?: import("./icon.js").IconName, look?: string, bare?: boolean}} options `bare` shows only the icon.
 */
export function button(label, action, { icon: name, look = "", bare = false } = {}) {
  const element = h(
    "button",
    {
      type: "button",
      class: `button ${look}${bare ? " bare" : ""}`,
      "aria-label": bare && label,
      title: bare && label,
    },
    name && icon(name),
    !bare && h("span", {}, label),
  );
  element.addEventListener("click", () => whileBusy(element, action));
  return element;
}

/**
 * The control is not disabled meanwhile, since that would drop the keyboard's focus.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 */
export async function whileBusy(control, action) {
  if (control.getAttribute("aria-busy") === "true") return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    toastFailure(error);
  } finally {
    control.removeAttribute("aria-busy");
  }
}
