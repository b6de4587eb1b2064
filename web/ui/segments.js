import { h, uniqueId } from "./dom.js";

/**
 * A row of radio buttons that looks like one control.
 * @param {string} label
 * @param {[string, string][]} options Each a value and its name.
 * @param {(value: string) => unknown} onChoice
 */
export function segments(label, options, onChoice) {
  const name = uniqueId();
  const radios = options.map(([value]) => h("input", { type: "radio", name, value, onchange: () => onChoice(value) }));
  const labels = radios.map((radio, index) => h("label", {}, radio, h("span", {}, options[index][1])));
  return {
    element: h("div", { class: "segments", role: "radiogroup", "aria-label": label }, ...labels),
    /** @param {string} value */
    show(value) {
      for (const radio of radios) radio.checked = radio.value === value;
    },
  };
}
