import {
  clipFolds,
  controlLoraField,
  filesIn,
  photosField,
  rateField,
  RESOLUTIONS,
  secondsIn,
  sizeFields,
} from "../form/clip-fields.js";
import { cloudFields, inCloud, onlyHere } from "../form/cloud-fields.js";
import { composer } from "../form/composer.js";
import { fileField } from "../form/file-field.js";
import { row, stack } from "../form/form-element.js";
import { formOf, forms } from "../form/forms.js";
import { choiceField, numberField, selectField, textField } from "../form/inputs.js";
import { missingModelNotice, modelField } from "../form/model-field.js";
import { screen } from "../ui/blocks.js";
import { h, setText } from "../ui/dom.js";
import { sourceView } from "./source-view.js";

/** @typedef {import("../form/form.js").Form} Form */

/** @type {Record<string, {name: string, verb: string, about: string}>} */
const TOOLS = {
  retake: { name: "Retake", verb: "Retake the span", about: "Make one span anew. The rest stays as it is." },
  extend: { name: "Extend", verb: "Extend the clip", about: "Carry the clip on, at either end." },
  bridge: { name: "Bridge", verb: "Bridge the clips", about: "Fill the gap from this clip to another." },
  control: {
    name: "Follow",
    verb: "Make the clip",
    about: "Make a new clip that follows this one as a control video.",
  },
};

/** @param {Form} form */
function retakeFields(form) {
  return row(
    numberField(form, "start", "From, in seconds", { required: "Say where the span starts." }),
    numberField(form, "end", "To", { required: "Say where the span ends." }),
    selectField(form, "tracks", "Make anew", [["both", "Picture and sound"], ["picture", "Picture"], [
      "sound",
      "Sound",
    ]]),
  );
}

/** @param {Form} form */
function controlFields(form) {
  return stack(
    row(
      choiceField(form, "control_type", "Follow its", [["canny", "Edges"], ["depth", "Depth"], [
        "as_given",
        "Frames as given",
      ]]),
      numberField(form, "control_strength", "Strength", { placeholder: "1" }),
    ),
    photosField(form, "Start frame", "Optional."),
    controlLoraField(form),
    sizeFields(form),
  );
}

export function editScreen() {
  const form = forms.edit;
  const tool = () => form.get("tool");
  const is = (/** @type {string[]} */ ...tools) => () => tools.includes(tool());

  const about = h("small");
  const tools = choiceField(form, "tool", "Tool", Object.entries(TOOLS).map(([value, { name }]) => [value, name]), {
    write: (value) => ({ kind: value === "control" ? "video" : value }),
    read: (request) => request.control ? "control" : request.kind,
  });
  tools.append(about);
  form.changed.watch(() => setText(about, TOOLS[tool()].about));

  const clip = fileField(form, "clip", "Clip", {
    medium: "video",
    params: ["control"],
    required: "Add a clip to work on.",
    write: ([first]) => ({ [is("control")() ? "control" : "clip"]: first?.file }),
    read: (request) => filesIn(request.clip ?? request.control),
  });
  const span = form.when(is("retake"), retakeFields(form));
  const workingSize = selectField(form, "works_at", "Working size", [["", "Automatic"], ...RESOLUTIONS], {
    params: ["resolution"],
    write: (resolution) => resolution ? { resolution } : {},
    read: (request) => request.resolution,
  });

  const content = composer({
    form,
    request: () => form.request(),
    verb: () => TOOLS[tool()].verb,
    shows: (job) => job.kind !== "pull" && formOf(job) === "edit",
    fields: [
      tools,
      clip,
      sourceView(form),
      span,
      form.when(
        is("bridge"),
        fileField(form, "next_clip", "Next clip", { medium: "video", required: "Add the clip to lead to." }),
      ),
      textField(form, "prompt", "Prompt", {
        rows: 3,
        placeholder: "What happens in the new part, and what is heard.",
        required: "Describe the new part.",
      }),
      form.when(is("control"), controlFields(form)),
      row(
        form.when(is("extend"), choiceField(form, "at", "At the", [["end", "End"], ["start", "Start"]])),
        form.when(
          is("extend", "bridge", "control"),
          numberField(form, "seconds", "Seconds", {
            placeholder: "Default",
            params: ["frames"],
            read: secondsIn,
          }),
        ),
        form.when(() => !is("control")() && !inCloud(form), workingSize),
        form.when(is("control"), rateField(form)),
        onlyHere(form, modelField(form, "video")),
      ),
      cloudFields(form, false),
      clipFolds(form, true),
    ],
  });
  content.classList.add("wide");
  return screen("Edit", "Work on any clip: one of your own, or a result.", null, missingModelNotice("video"), content);
}
