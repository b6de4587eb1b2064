import { row } from "./form-element.js";
import { textField } from "./inputs.js";
import { modelField } from "./model-field.js";

/**
 * How to speak, with which model and in what language.
 * @param {import("./form.js").Form} form
 */
export function deliveryFields(form) {
  return [
    textField(form, "instruct", "How to speak", { rows: 2, hint: "For the 1.7B CustomVoice and VoiceDesign models." }),
    row(modelField(form, "speech"), textField(form, "language", "Language", { placeholder: "auto" })),
  ];
}
