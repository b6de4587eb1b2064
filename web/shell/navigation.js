import { isUnfinished, jobs } from "../api/jobs.js";
import { h, setAttributes, setText } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { icon } from "../ui/icon.js";
import { route } from "./route.js";

/**
 * @param {string} name
 * @param {import("../ui/icon.js").IconName} symbol
 * @param {import("../ui/dom.js").Child} [extra]
 */
function link(name, symbol, extra) {
  const element = h("a", { href: `#/${name}` }, icon(symbol), h("span", { class: "name" }, words(name)), extra);
  route.watch((path) => setAttributes(element, { "aria-current": path.split("/")[0] === name && "page" }));
  return element;
}

/** A rail on a wide screen. On a phone, a bar at the top and another at the bottom. */
export function navigation() {
  const badge = h("span", { class: "badge" });
  jobs.watch((all) => setText(badge, String(all?.filter(isUnfinished).length || "")));
  return h(
    "header",
    { class: "rail" },
    h("div", { class: "brand" }, h("img", { src: "/web/icon.svg", alt: "", width: 26, height: 26 }), "Kinevox"),
    h(
      "nav",
      { class: "work", "aria-label": "Studio" },
      link("speak", "speech"),
      link("books", "book"),
      link("make", "make"),
      link("edit", "edit"),
      link("queue", "queue", badge),
      link("library", "library"),
    ),
    h("nav", { class: "machine", "aria-label": "Machine" }, link("models", "models"), link("settings", "settings")),
  );
}
