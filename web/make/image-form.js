import { exactSize, machineFold, shapeField } from "../form/clip-fields.js";
import { composer } from "../form/composer.js";
import { isBlank } from "../form/field.js";
import { fileField } from "../form/file-field.js";
import { row } from "../form/form-element.js";
import { forms } from "../form/forms.js";
import { choiceField, numberField, textField } from "../form/inputs.js";
import { modelField } from "../form/model-field.js";
import { h } from "../ui/dom.js";

export function imageForm() {
  const form = forms["make/image"];
  const size = textField(form, "size", "Width × height", exactSize("By the shape"));
  const shape = h("fieldset", {}, shapeField(form));
  form.changed.watch(() => shape.disabled = !isBlank(form.get("size")));
  return composer({
    form,
    request: () => ({ kind: "image", ...form.request() }),
    verb: () => "Make the image",
    shows: (job) => job.kind === "image",
    fields: [
      textField(form, "prompt", "Prompt", {
        rows: 4,
        placeholder: "A lighthouse in fog, on medium-format film.",
        required: "Describe the image.",
      }),
      fileField(form, "image", "Start from", { medium: "image", hint: "Optional." }),
      form.when(
        () => form.get("image").length,
        numberField(form, "strength", "Strength", {
          placeholder: "Default",
          hint: "How far to leave the photo, up to 1.",
        }),
      ),
      row(shape, size, numberField(form, "steps", "Steps", { placeholder: "Default" })),
      row(
        choiceField(form, "format", "Format", [["png", "PNG"], ["jpeg", "JPEG"], ["webp", "WebP"]]),
        form.when(
          () => form.get("format") !== "png",
          numberField(form, "quality", "Quality", { placeholder: "1 to 100" }),
        ),
        modelField(form, "image"),
      ),
      machineFold(form),
    ],
  });
}
