import { submit } from "../api/jobs.js";
import { placementFields } from "../form/clip-fields.js";
import { fileField } from "../form/file-field.js";
import { fold, formElement, row, submitButton } from "../form/form-element.js";
import { forms } from "../form/forms.js";
import { checkField, choiceField, numberField, selectField, textField } from "../form/inputs.js";
import { deliveryFields } from "../form/speech-fields.js";
import { voiceField } from "../form/voice-field.js";
import { go } from "../shell/route.js";
import { actions } from "../ui/blocks.js";

/** @type {[string, string][]} */
const FORMATS = [["m4b", "M4B"], ["mp3", "MP3"], ["opus", "Opus"], ["flac", "FLAC"], ["m4a", "M4A"], ["wav", "WAV"]];

/** @type {[string, string][]} */
const READINGS = [["", "Automatic"], ["text", "Plain text"], ["markdown", "Markdown"], ["script", "Script"]];

const EXAMPLE = `Paste a book, or write a script:

[voice Anna: ryan]
# Chapter one
Anna: Is anyone there? [pause 2s] Hello?`;

export function bookForm() {
  const form = forms.books;
  const isTyped = () => form.get("source") === "text";
  const start = async () => {
    // Asked for by name, a check that cannot be made is refused and not left out.
    const job = await submit({ kind: "speech", lines: true, verify: true, ...form.request() });
    go(`books/${job.id}`);
  };
  return formElement(
    form,
    start,
    { class: "card" },
    choiceField(form, "source", "Source", [["text", "Paste"], ["file", "File"]], {
      params: ["lines"],
      write: () => ({}),
      read: (request) => request.document ? "file" : undefined,
    }),
    form.when(
      isTyped,
      textField(form, "text", "Text", { rows: 12, params: ["cast"], placeholder: EXAMPLE, required: "Paste a text." }),
    ),
    form.when(
      () => !isTyped(),
      fileField(form, "document", "Book", {
        takes: "book",
        params: ["text", "cast"],
        hint: "EPUB, Markdown or plain text.",
        required: "Add the book.",
      }),
    ),
    row(
      voiceField(form),
      numberField(form, "speed", "Speed", { placeholder: "1" }),
      selectField(form, "format", "Format", FORMATS),
    ),
    checkField(form, "verify", "Check each line with Whisper, and remake those that fail", true),
    fold(
      "More options",
      ...deliveryFields(form),
      row(
        selectField(form, "text_format", "Read as", READINGS, {
          read: (request) => request.text_format === "epub" ? undefined : request.text_format,
        }),
        textField(form, "speaker", "Speaker", { placeholder: "Default" }),
        textField(form, "seed", "Seed", { placeholder: "0", inputmode: "numeric" }),
      ),
      row(...placementFields(form)),
      checkField(form, "normalize", "Clean up the text: numbers, dates and Markdown", true),
    ),
    form.otherErrors,
    actions(submitButton("Make the book", "book")),
  );
}
