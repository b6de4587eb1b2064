import { models, obstacle, voices } from "../api/catalog.js";
import { h } from "../ui/dom.js";
import { menuField } from "./inputs.js";

/** Why a saved voice cannot speak, or "" if it can. */
export function cloningObstacle() {
  const ready = models.value?.some((model) => model.variant === "base" && !obstacle(model));
  return ready ? "" : "needs a Base model of Qwen3-TTS";
}

/**
 * The voices, by where they come from.
 * @param {import("./form.js").Form} form
 */
export function voiceField(form) {
  const { element, offer } = menuField(form, "voice", "Voice");
  voices.watch((all) => {
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    for (const { id, category, model } of all ?? []) {
      if (category === "default") continue;
      const label = category === "saved" ? "Saved voices" : category === "piper" ? "Piper" : model;
      const own = models.value?.find((each) => each.id === model);
      const why = category === "saved" ? cloningObstacle() : own ? obstacle(own) : "";
      const group = groups.get(label) ?? h("optgroup", { label });
      groups.set(label, group);
      group.append(h("option", { value: id, disabled: Boolean(why) }, why ? `${id} (${why})` : id));
    }
    offer(h("option", { value: "" }, "Default"), ...groups.values());
  });
  return element;
}
