import { sizeOf } from "../api/job-words.js";
import { contentUrl, describe, nameOf, pictureUrl } from "../api/media.js";
import { listenButton } from "../media/listen-button.js";
import { picture } from "../media/picture.js";
import { button } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { dotted, duration } from "../ui/format.js";
import { icon } from "../ui/icon.js";

/** @typedef {{id: string, file: string, name?: string} & Record<string, string>} Chosen `file` is its id on the server. */
/** @typedef {{name: string, label: string, placeholder: string, suggestions?: string[]}} Setting */

/**
 * A file in a form.
 * @param {Chosen} item
 * @param {import("../api/job-words.js").Medium | undefined} medium
 * @param {Setting[]} settings
 * @param {(item: Chosen | null) => void} onChange Null removes it.
 * @returns {import("../ui/keyed-list.js").Row<Chosen>}
 */
export function fileRow(item, medium, settings, onChange) {
  const name = h("bdi", { class: "line" }, item.name ?? "…");
  if (!item.name) nameOf(item.file).catch(() => "A file that is gone").then((text) => name.textContent = text);

  const summary = h("small");
  const thumbnail = h("div", { class: "thumbnail small" }, icon(medium ?? "file"));
  if (medium) {
    describe(item.file).then((media) => {
      const silent = medium === "video" && !media.sound && "no sound";
      summary.textContent = dotted(sizeOf(media), media.duration && duration(media.duration), silent);
      if (medium === "speech") thumbnail.replaceChildren(listenButton("Listen", contentUrl(item.file)));
      else if (media.width) thumbnail.append(picture(pictureUrl(item.file, 160)));
    }, () => summary.textContent = "It cannot be read."); // The form's dry run gives the server's reason.
  }

  const inputs = settings.map(({ name: key, placeholder, suggestions }) => {
    const input = h("input", { type: "text", placeholder, list: suggestions && `${item.id}-${key}`, size: 5 });
    input.addEventListener("input", () => onChange({ ...item, [key]: input.value }));
    return input;
  });
  const labels = settings.map(({ name: key, label, suggestions }, index) => {
    const options = suggestions?.map((value) => h("option", { value }));
    return h("label", {}, label, inputs[index], options && h("datalist", { id: `${item.id}-${key}` }, ...options));
  });

  return {
    element: h(
      "li",
      {},
      thumbnail,
      h("div", { class: "about" }, name, summary),
      labels.length > 0 && h("div", { class: "file-settings" }, ...labels),
      button("Remove", () => onChange(null), { icon: "close", look: "quiet", bare: true }),
    ),
    update(latest) {
      item = latest;
      settings.forEach(({ name: key }, index) => {
        if (inputs[index].value !== (item[key] ?? "")) inputs[index].value = item[key] ?? "";
      });
    },
  };
}
