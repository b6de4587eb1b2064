import { hasKey, send } from "../api/client.js";
import { fileName } from "../api/job-words.js";
import { contentUrl } from "../api/media.js";
import { whileBusy } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icon.js";

const BLOB_KEPT_MS = 60_000; // The browser may first ask where to save it.

/**
 * A link that saves a file from the server. A browser records the address of a download, so that never holds the key:
 * with one, the file is fetched first.
 * @param {string} path
 * @param {string} name Of the file.
 * @param {import("../ui/dom.js").Attributes} attributes
 * @param {string} [label]
 */
export function downloadLink(path, name, attributes, label) {
  const link = h("a", { ...attributes, href: path, download: name }, icon("download"), label);
  link.addEventListener("click", (event) => {
    if (!hasKey()) return;
    event.preventDefault();
    whileBusy(link, async () => {
      const href = URL.createObjectURL(await (await send("GET", path)).blob());
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), BLOB_KEPT_MS);
    });
  });
  return link;
}

/**
 * The button that saves a job's file. A browser prefers the server's name to the link's, so the server is told it too.
 * @param {string} id
 * @param {string} title
 * @param {string} extension
 */
export function resultLink(id, title, extension) {
  const name = fileName(title, extension);
  const path = `${contentUrl(id)}?name=${encodeURIComponent(name.slice(0, name.lastIndexOf(".")))}`;
  return downloadLink(path, name, { class: "button primary" }, "Download");
}
