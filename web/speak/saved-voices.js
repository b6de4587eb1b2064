import { refreshCatalog, voices } from "../api/catalog.js";
import { get } from "../api/client.js";
import { discard, trash } from "../api/trash.js";
import { cloningObstacle } from "../form/voice-field.js";
import { downloadLink } from "../media/download-link.js";
import { listenButton } from "../media/listen-button.js";
import { actions, notice, section } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { dotted, duration } from "../ui/format.js";
import { keyedList } from "../ui/keyed-list.js";
import { newVoiceDialog } from "./new-voice.js";

/** @param {string} name */
const pathOf = (name) => `/v1/audio/voices/${encodeURIComponent(name)}`;

/**
 * @param {string} name
 * @param {(name: string) => void} onUse
 */
function voiceRow(name, onUse) {
  const about = h("small", { class: "line" });
  get(pathOf(name)).then(
    (voice) => about.textContent = dotted(duration(voice.duration), voice.description ?? voice.transcript),
    () => about.textContent = "It cannot be read.",
  );
  const exporting = { class: "button quiet bare", "aria-label": `Export ${name}`, title: "Export" };
  return h(
    "li",
    {},
    listenButton(`Listen to ${name}`, `${pathOf(name)}/recording`),
    h("div", { class: "about" }, h("bdi", { class: "line" }, name), about),
    button("Use", () => onUse(name), { look: "small" }),
    downloadLink(`${pathOf(name)}/export`, `${name}.kvoice`, exporting),
    button(`Delete ${name}`, () => discard(pathOf(name), name, refreshCatalog), {
      icon: "trash",
      look: "quiet",
      bare: true,
    }),
  );
}

/** @param {(name: string) => void} onUse */
export function savedVoices(onUse) {
  const list = h("ul", { class: "rows" });
  const showRows = keyedList(
    list,
    (/** @type {{id: string, name: string}} */ { name }) => ({ element: voiceRow(name, onUse) }),
  );
  const none = h("p", { class: "muted" }, "Record a few seconds of a voice, or describe one, and it can say anything.");
  const idle = notice(
    "info",
    "A saved voice needs a Base model of Qwen3-TTS. ",
    h("a", { href: "#/models" }, "Open Models"),
  );
  const show = () => {
    const saved = voices.value?.filter(({ id, category }) => category === "saved" && !trash.value.has(pathOf(id))) ??
      [];
    showRows(saved.map(({ id, created }) => ({ id: `${created} ${id}`, name: id }))); // A replaced voice gets a new row.
    none.hidden = saved.length > 0;
    idle.hidden = !saved.length || !cloningObstacle();
  };
  voices.watch(show);
  trash.listen(show);
  return section(
    "Your voices",
    list,
    none,
    idle,
    actions(button("New voice", newVoiceDialog(onUse), { icon: "plus" })),
  );
}
