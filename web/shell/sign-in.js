import { ApiError, failureOf, get, useKey } from "../api/client.js";
import { Form } from "../form/form.js";
import { formElement, submitButton } from "../form/form-element.js";
import { textField } from "../form/inputs.js";
import { h } from "../ui/dom.js";

/** The screen for a server that has an API key. */
export function signIn() {
  const form = new Form();
  const enter = async () => {
    const key = form.get("api_key").trim();
    try {
      if (/[^!-~]/.test(key)) throw new ApiError({ code: "invalid_api_key", message: "" }); // No header can carry it.
      useKey(key);
      await get("/v1/jobs", { limit: 1 });
      location.reload();
    } catch (error) {
      useKey(null);
      if (failureOf(error).code !== "invalid_api_key") throw error;
      throw new ApiError({ param: "api_key", message: "That is not this server's key. Check it, and try again." });
    }
  };
  const key = textField(form, "api_key", "API key", {
    type: "password",
    required: "Enter the key.",
    hint: "This browser keeps it until you sign out in Settings.",
  });
  queueMicrotask(() => key.querySelector("input")?.focus());
  return h(
    "main",
    { class: "sign-in" },
    h("img", { src: "/web/icon.svg", alt: "", width: 48, height: 48 }),
    h("h1", {}, "Sign in to Kinevox"),
    h("p", { class: "muted" }, "This server asks for its API key."),
    formElement(form, enter, { class: "card" }, key, form.otherErrors, submitButton("Sign in")),
  );
}
