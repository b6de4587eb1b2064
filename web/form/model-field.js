import { models, obstacle } from "../api/catalog.js";
import { notice } from "../ui/blocks.js";
import { h, onlyChanges, renderer } from "../ui/dom.js";
import { menuField } from "./inputs.js";

/** @typedef {import("../api/types.js").Model} Model */

/**
 * Every model of a kind. One that cannot be used stays in the menu, with the reason.
 * @param {import("./form.js").Form} form
 * @param {Model["kind"]} kind
 * @param {string} name
 * @param {string} label
 */
export function modelField(form, kind, name = "model", label = "Model") {
  const { element, offer } = menuField(form, name, label);
  const automatic = kind === "speech"; // The voice chooses.
  const showModels = onlyChanges((/** @type {[string, string][]} */ choices) => {
    offer(
      ...automatic ? [h("option", { value: "" }, "Automatic")] : [],
      ...choices.map(([id, why]) => h("option", { value: id, disabled: Boolean(why) }, why ? `${id} (${why})` : id)),
    );
  });
  models.watch((all) => {
    const own = all?.filter((model) => model.kind === kind) ?? [];
    showModels(own.map((model) => [model.id, obstacle(model)]));
    const usable = own.filter((model) => !obstacle(model));
    if (automatic || !own.length || usable.some((model) => model.id === form.get(name))) return;
    const first = usable.find((model) => !model.guided && !model.quality_warning) ?? usable[0] ?? own[0];
    if (first.id !== form.get(name)) form.set({ [name]: first.id });
  });
  return element;
}

/**
 * Says why nothing can be made, while no model of a kind is ready.
 * @param {Model["kind"]} kind
 */
export function missingModelNotice(kind) {
  const element = h("div", { class: "notices" });
  const show = renderer(element, (/** @type {string} */ why) => [
    why && notice("info", why, " ", h("a", { href: "#/models" }, "Open Models")),
  ]);
  models.watch((all) => {
    const own = all?.filter((model) => model.kind === kind) ?? [];
    if (!all || own.some((model) => !obstacle(model))) show("");
    else if (own.some((model) => model.runnable)) show(`No ${kind} model is downloaded yet.`);
    else show(`No ${kind} model can run here${own[0] ? `: ${own[0].reason}` : ""}.`);
  });
  return element;
}
