import { call, changeKey, get, hasKey, useKey } from "../api/client.js";
import { caughtUp } from "../api/connection.js";
import { Form } from "../form/form.js";
import { attempt, formElement, submitButton } from "../form/form-element.js";
import { textField } from "../form/inputs.js";
import { actions, section } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h, setText } from "../ui/dom.js";
import { Signal } from "../ui/signal.js";

/** @typedef {Record<string, {editable: boolean, source: "startup" | "saved" | "login" | null}>} Secrets */

const SOURCES = {
  none: "None is set.",
  saved: "One is saved.",
  login: "That of “hf auth login” is in use. One saved here takes its place.",
  startup: "The server was started with one, by a flag, a variable or its file. Change it there.",
};

/**
 * A secret that can be replaced or removed, and is never shown. Its form keeps no draft.
 * @param {Signal<Secrets | null>} secrets
 * @param {string} name
 * @param {string} label
 * @param {string} hint
 */
function secretForm(secrets, name, label, hint) {
  const form = new Form();
  /** @param {string | null} value */
  const save = async (value) => {
    const answer = await (name === "api_key" ? changeKey(value) : call("PATCH", "/v1/settings", { [name]: value }));
    form.set({ [name]: "" });
    secrets.set(answer);
  };
  const remove = button("Remove", () => attempt(form, () => save(null)), { look: "danger" });
  const input = textField(form, name, label, { type: "password", hint, required: "Enter the new one." });
  const fields = h("fieldset", { class: "stack" }, input, form.otherErrors, actions(submitButton("Save"), remove));
  const state = h("p", { role: "status" });
  secrets.watch((all) => {
    const { editable, source } = all?.[name] ?? {};
    fields.disabled = !editable;
    remove.hidden = source !== "saved";
    setText(state, all ? SOURCES[source ?? "none"] : "…");
  });
  return formElement(form, () => save(form.request()[name]), { class: "card", "aria-label": label }, fields, state);
}

export function secretsSection() {
  const secrets = new Signal(/** @type {Secrets | null} */ (null));
  caughtUp.watch(() => get("/v1/settings").then((all) => secrets.set(all), () => {})); // Tried again on reconnecting.
  const signOut = button("Sign out of this browser", () => {
    useKey(null);
    location.reload();
  });
  secrets.watch(() => signOut.hidden = !hasKey());
  return section(
    "Keys",
    h(
      "div",
      { class: "columns" },
      secretForm(
        secrets,
        "api_key",
        "API key",
        "Every client then needs it, so note it down: the server never shows it. This browser keeps it until you sign out.",
      ),
      secretForm(secrets, "hub_token", "Hub token", "A Hugging Face token, for gated models such as LTX-2.5."),
      secretForm(
        secrets,
        "ltx_key",
        "LTX cloud key",
        "For Lightricks' paid service. It is used only for a clip whose form chooses the cloud, under Engine and memory.",
      ),
    ),
    actions(signOut),
  );
}
