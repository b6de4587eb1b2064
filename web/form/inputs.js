// The plain fields. Each keeps what was typed as it was typed, and leaves judging it to the server.
import { fill, h } from "../ui/dom.js";
import { typedNumber } from "../ui/format.js";
import { segments } from "../ui/segments.js";
import { field, isBlank } from "./field.js";

/** @typedef {import("./form.js").Form} Form */
/** @typedef {import("./field.js").FieldOptions} FieldOptions */
/** @typedef {FieldOptions & {placeholder?: string, type?: string, inputmode?: string, rows?: number}} TextOptions */

/**
 * One line, or several if it has `rows`.
 * @param {Form} form
 * @param {string} name
 * @param {string} label
 * @param {TextOptions} options
 */
export function textField(form, name, label, { placeholder, type = "text", inputmode, rows, ...options } = {}) {
  const control = rows
    ? h("textarea", { rows, placeholder, dir: "auto" })
    : h("input", { type, placeholder, inputmode, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  control.addEventListener("input", () => form.set({ [name]: control.value }));
  return field(form, name, label, control, {
    write: (value) => isBlank(value) ? {} : { [name]: rows ? value : value.trim() },
    ...options,
    show: (value) => control.value !== value && (control.value = value),
  });
}

/**
 * A number, or else the text itself: a word such as "auto", or a mistake for the server to name.
 * @param {string} text
 */
export const numberOrWord = (text) => Number.isFinite(typedNumber(text)) ? typedNumber(text) : text.trim();

/** @type {typeof textField} */
export function numberField(form, name, label, options = {}) {
  const write = (/** @type {string} */ value) => isBlank(value) ? {} : { [name]: numberOrWord(value) };
  return textField(form, name, label, { inputmode: "decimal", write, ...options });
}

/**
 * @param {Form} form
 * @param {string} name
 * @param {string} label
 * @param {[string, string][]} choices Each a value and its name. The first is the initial one.
 * @param {FieldOptions} options
 */
export function choiceField(form, name, label, choices, options = {}) {
  const { element, show } = segments(label, choices, (value) => form.set({ [name]: value }));
  return field(form, name, label, element, { initial: choices[0][0], show, ...options });
}

/**
 * A menu, whose choices may change. A value that is not among them is listed too, so that what is sent can be seen.
 * @param {Form} form
 * @param {string} name
 * @param {string} label
 * @param {FieldOptions} options
 */
export function menuField(form, name, label, options = {}) {
  const menu = h("select", { onchange: (event) => form.set({ [name]: event.target.value }) });
  const stray = h("option");
  const show = (/** @type {string} */ value) => {
    stray.remove();
    if (![...menu.options].some((each) => each.value === value)) {
      menu.prepend(Object.assign(stray, { value, text: value }));
    }
    menu.value = value;
  };
  return {
    element: field(form, name, label, menu, { show, ...options }),
    /** @param {HTMLElement[]} choices */
    offer(...choices) {
      fill(menu, ...choices);
      show(form.get(name));
    },
  };
}

/**
 * @param {Form} form
 * @param {string} name
 * @param {string} label
 * @param {[string, string][]} choices
 * @param {FieldOptions} options
 */
export function selectField(form, name, label, choices, options = {}) {
  const { element, offer } = menuField(form, name, label, { initial: choices[0][0], ...options });
  offer(...choices.map(([value, text]) => h("option", { value }, text)));
  return element;
}

/**
 * It is sent only if it differs from `initial`.
 * @param {Form} form
 * @param {string} name
 * @param {string} label
 * @param {boolean} initial
 */
export function checkField(form, name, label, initial = false) {
  const box = h("input", { type: "checkbox", onchange: (event) => form.set({ [name]: event.target.checked }) });
  const element = field(form, name, label, box, {
    initial,
    show: (value) => box.checked = value,
    write: (value) => value === initial ? {} : { [name]: value },
    read: (request) => request[name],
  });
  element.classList.add("check");
  return element;
}
