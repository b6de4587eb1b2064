import { refreshCatalog } from "../api/catalog.js";
import { call } from "../api/client.js";
import { field } from "../form/field.js";
import { fileField } from "../form/file-field.js";
import { Form } from "../form/form.js";
import { formElement, stack, submitButton } from "../form/form-element.js";
import { checkField, choiceField, textField } from "../form/inputs.js";
import { actions } from "../ui/blocks.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { dismissToasts } from "../ui/toast.js";

const READING = "When the rain had passed, we walked down to the harbour and watched the small boats come home.";

/**
 * A function that opens the dialog for saving a voice. What is typed there lasts until the voice is saved.
 * @param {(name: string) => void} onSaved
 */
export function newVoiceDialog(onSaved) {
  const form = new Form("voice");
  const from = (/** @type {string} */ source) => () => form.get("source") === source;
  const exported = h("input", { type: "file", accept: ".kvoice" });
  /** @type {HTMLDialogElement} */
  let dialog;

  function importVoice() {
    const body = new FormData();
    for (const [name, value] of Object.entries(form.request())) body.append(name, String(value));
    body.append("file", exported.files?.[0] ?? "");
    return call("POST", "/v1/audio/voices/import", body);
  }

  async function save() {
    const { name } = await (from("import")() ? importVoice() : call("POST", "/v1/audio/voices", form.request()));
    await refreshCatalog();
    form.set({ name: "", audio_sample: [], text: "", describe: "", file: "", replace: false });
    dialog.close();
    onSaved(name);
  }

  const content = formElement(
    form,
    save,
    { class: "stack" },
    choiceField(form, "source", "From", [["recording", "A recording"], ["words", "A description"], [
      "import",
      "An export",
    ]], {
      write: () => ({}),
    }),
    textField(form, "name", "Name", {
      problem: (name) => !name.trim() && !from("import")() && "Give the voice a name.",
    }),
    form.when(
      from("recording"),
      stack(
        fileField(form, "audio_sample", "Recording", {
          medium: "speech",
          required: "Record the voice, or choose a file.",
          hint: `3 to 15 seconds of one person, who has agreed to it. For example: “${READING}”`,
        }),
        textField(form, "text", "What it says", {
          rows: 2,
          hint:
            "Leave it empty, and Whisper writes the words down if it is among your models. They make a closer clone.",
        }),
      ),
    ),
    form.when(
      from("words"),
      textField(form, "describe", "Description", {
        rows: 3,
        params: ["model", "instruct"],
        placeholder: "An old storyteller, slow and warm.",
        required: "Describe the voice.",
      }),
    ),
    form.when(
      from("import"),
      field(form, "file", "A .kvoice file", exported, {
        show: () => exported.value = "",
        problem: () => !exported.files?.length && "Choose the file.",
      }),
    ),
    checkField(form, "replace", "Replace a voice of the same name"),
    form.otherErrors,
    actions(submitButton("Save the voice")),
  );
  return () => {
    dismissToasts(); // A deletion that is still pending would take a new voice of the same name.
    dialog = openDialog("New voice", [content]);
  };
}
