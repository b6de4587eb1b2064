import { clipFolds, photosField, rateField, secondsIn, sizeFields } from "../form/clip-fields.js";
import { cloudFields, onlyHere } from "../form/cloud-fields.js";
import { composer } from "../form/composer.js";
import { fileField } from "../form/file-field.js";
import { row } from "../form/form-element.js";
import { formOf, forms } from "../form/forms.js";
import { checkField, numberField, textField } from "../form/inputs.js";
import { modelField } from "../form/model-field.js";

export function videoForm() {
  const form = forms["make/video"];
  return composer({
    form,
    request: () => ({ kind: "video", ...form.request() }),
    verb: () => "Make the clip",
    shows: (job) => job.kind === "video" && formOf(job) === "make/video",
    fields: [
      textField(form, "prompt", "Prompt", {
        rows: 4,
        placeholder: "What happens, and what is heard. A fox crosses a frozen lake at dawn; the ice creaks.",
        required: "Describe the clip.",
      }),
      onlyHere(form, checkField(form, "enhance", "Have Gemma add detail first")),
      photosField(form, "Photos", "Optional. Each one sets a frame: the first, the last, or a number."),
      fileField(form, "audio", "Sound", { medium: "speech", hint: "Optional. The picture and the length follow it." }),
      onlyHere(form, sizeFields(form)),
      cloudFields(form, true),
      row(
        numberField(form, "seconds", "Seconds", {
          placeholder: "Default",
          inputmode: "text",
          params: ["frames"],
          read: secondsIn,
        }),
        rateField(form),
        onlyHere(form, modelField(form, "video")),
      ),
      clipFolds(form, true),
    ],
  });
}
