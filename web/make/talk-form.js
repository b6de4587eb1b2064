import { clipFolds, filesIn, rateField, sizeFields, withSettings } from "../form/clip-fields.js";
import { composer } from "../form/composer.js";
import { fileField } from "../form/file-field.js";
import { row, stack } from "../form/form-element.js";
import { forms } from "../form/forms.js";
import { choiceField, numberField, selectField, textField } from "../form/inputs.js";
import { modelField } from "../form/model-field.js";
import { voiceField } from "../form/voice-field.js";
import { audition } from "./audition.js";

export function talkForm() {
  const form = forms["make/talk"];
  const isScript = () => form.get("source") === "script";
  const photo = fileField(form, "image", "Photo", {
    medium: "image",
    required: "Add a photo of whoever is to speak.",
    ...withSettings("image", []),
    read: (request) => filesIn(request.image).slice(0, 1),
  });
  const source = choiceField(form, "source", "Speech", [["script", "From a script"], ["audio", "From a recording"]], {
    write: () => ({}),
    read: (request) => request.audio && !request.text ? "audio" : undefined,
  });
  const script = [
    textField(form, "text", "Script", { rows: 4, placeholder: "What they say.", required: "Write what they say." }),
    row(voiceField(form), numberField(form, "speed", "Speed", { placeholder: "1" })),
    row(
      modelField(form, "speech", "speech_model", "Speech model"),
      textField(form, "language", "Language", { placeholder: "auto" }),
    ),
  ];

  // The request in two: what makes the speech, and what makes the clip.
  const halves = () => {
    const { text, voice, speed, language, speech_model: model, ...clip } = form.request();
    return { speech: { kind: "speech", text, voice, speed, language, model }, clip };
  };
  const heard = audition(form, () => halves().speech);
  const approved = () => isScript() && heard.take();

  return composer({
    form,
    request: () => ({ kind: "talk", ...(approved() ? { ...halves().clip, audio: approved() } : form.request()) }),
    verb: () => approved() ? "Approve the speech and render" : "Make the talking clip",
    shows: (job) => job.kind === "talk",
    fields: [
      photo,
      source,
      form.when(isScript, stack(...script, heard.element)),
      form.when(
        () => !isScript(),
        fileField(form, "audio", "Recording", { medium: "speech", required: "Add the speech." }),
      ),
      textField(form, "prompt", "Scene", { rows: 2, placeholder: "Optional. By default they speak to the camera." }),
      selectField(form, "subtitles", "Subtitles", [["", "None"], ["sentence", "By sentence"], ["word", "By word"]], {
        hint: "For a recording or an approved take, they are what Whisper hears.",
      }),
      sizeFields(form),
      row(rateField(form), modelField(form, "video")),
      clipFolds(form),
    ],
  });
}
