import { h, setAttributes, uniqueId } from "../ui/dom.js";
import { showFailure } from "./failure.js";

/** @typedef {import("./form.js").Field} Field */

/**
 * `required` is what to say if it is left empty.
 * @typedef {Partial<Pick<Field, "initial" | "params" | "write" | "read" | "problem">> &
 *   {hint?: string, required?: string}} FieldOptions
 */

/** @param {string | unknown[]} value */
export const isBlank = (value) => (typeof value === "string" ? value.trim() : value).length === 0;

/**
 * Gives a control its label, its hint and a place for its errors, and adds it to the form.
 * @param {import("./form.js").Form} form
 * @param {string} name
 * @param {string} label
 * @param {HTMLElement} control
 * @param {FieldOptions & Pick<Field, "show">} options
 */
export function field(form, name, label, control, { hint, required, problem, ...options }) {
  const id = uniqueId();
  const errors = h("div", { id: `${id}-errors`, class: "errors", "aria-live": "polite" });
  const isGroup = !control.matches("input, textarea, select");
  setAttributes(control, {
    id,
    "aria-labelledby": isGroup && `${id}-label`,
    "aria-describedby": `${errors.id}${hint ? ` ${id}-hint` : ""}`,
    "aria-required": Boolean(required) && !isGroup && "true",
  });
  const element = h(
    "div",
    { class: "field", "data-field": name },
    isGroup ? h("span", { id: `${id}-label`, class: "label" }, label) : h("label", { for: id, class: "label" }, label),
    control,
    errors,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
  form.add({
    name,
    element,
    initial: "",
    params: [],
    write: (value) => isBlank(value) ? {} : { [name]: value },
    read: (request) => request[name]?.toString(),
    problem: (value) => problem?.(value) || (required && isBlank(value) && required),
    report(failure) {
      showFailure(errors, failure);
      setAttributes(control, { "aria-invalid": failure && "true" });
    },
    ...options,
  });
  return element;
}
