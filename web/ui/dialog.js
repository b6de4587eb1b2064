import { button } from "./button.js";
import { h, uniqueId } from "./dom.js";
import { toasts } from "./toast.js";

/**
 * Shows a modal dialog, which leaves the page when it is closed.
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 * @param {string} look
 */
export function openDialog(title, content, look = "") {
  const id = uniqueId();
  const close = () => dialog.close();
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: look, "aria-labelledby": id },
    h("header", {}, h("h2", { id }, title), button("Close", close, { icon: "close", look: "quiet", bare: true })),
    h("div", { class: "dialog-body" }, ...content),
  );
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    ([...document.querySelectorAll("dialog")].at(-1) ?? document.body).append(toasts);
  });
  dialog.append(toasts); // All that is outside a modal dialog is inert.
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
