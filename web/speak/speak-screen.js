import { submit } from "../api/jobs.js";
import { placementFields, seedField } from "../form/clip-fields.js";
import { attempt, fold, formElement, row, submitButton } from "../form/form-element.js";
import { forms } from "../form/forms.js";
import { checkField, numberField, selectField, textField } from "../form/inputs.js";
import { missingModelNotice } from "../form/model-field.js";
import { deliveryFields } from "../form/speech-fields.js";
import { voiceField } from "../form/voice-field.js";
import { recentJobs } from "../queue/recent-jobs.js";
import { actions, screen, section } from "../ui/blocks.js";
import { button, linger } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { savedVoices } from "./saved-voices.js";
import { takeView } from "./take-view.js";

/** @type {[string, string][]} */
const FORMATS = [["wav", "WAV"], ["mp3", "MP3"], ["opus", "Opus"], ["flac", "FLAC"], ["m4a", "M4A"]];

export function speakScreen() {
  const form = forms.speak;
  const take = takeView();
  const request = () => ({ kind: "speech", ...form.request() });
  const queue = () =>
    attempt(form, () => {
      form.check();
      return submit(request()).then(linger);
    });

  const fields = formElement(
    form,
    () => void attempt(form, () => take.speak(request())), // Not waited for: speaking again cuts a take short.
    { class: "card" },
    textField(form, "text", "Text", {
      rows: 9,
      params: ["input"],
      placeholder: "Type or paste what is to be said.",
      required: "Type something to say.",
    }),
    row(voiceField(form), numberField(form, "speed", "Speed", { placeholder: "1" })),
    fold(
      "More options",
      ...deliveryFields(form),
      row(
        textField(form, "speaker", "Speaker", { placeholder: "Default" }),
        numberField(form, "temperature", "Temperature", { placeholder: "Default" }),
        seedField(form),
      ),
      row(...placementFields(form), selectField(form, "format", "Format in the Library", FORMATS)),
      checkField(form, "normalize", "Clean up the text: numbers, dates and Markdown", true),
    ),
    form.otherErrors,
    actions(submitButton("Speak", "play"), button("Add to the queue", queue, { icon: "queue" })),
  );

  const stage = h(
    "div",
    { class: "stage" },
    take.element,
    savedVoices((voice) => form.set({ voice, model: "" })),
    section("Latest", recentJobs((job) => job.kind === "speech")),
  );
  const content = h("div", { class: "composer" }, fields, stage);
  return screen(
    "Speak",
    "Turn text into speech, and hear it as it is made.",
    null,
    missingModelNotice("speech"),
    content,
  );
}
