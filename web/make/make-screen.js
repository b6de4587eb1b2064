import { missingModelNotice } from "../form/model-field.js";
import { go, route } from "../shell/route.js";
import { screen } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { segments } from "../ui/segments.js";
import { imageForm } from "./image-form.js";
import { talkForm } from "./talk-form.js";
import { videoForm } from "./video-form.js";

const FORMS = new Map([
  ["video", () => [missingModelNotice("video"), videoForm()]],
  ["image", () => [missingModelNotice("image"), imageForm()]],
  ["talk", () => [missingModelNotice("video"), talkForm()]],
]);

export function makeScreen() {
  const tabs = segments("What to make", [["video", "Video"], ["image", "Image"], ["talk", "Talking clip"]], (mode) => {
    go(`make/${mode}`);
  });
  const body = h("div", { class: "stack" });
  /** @type {Map<string, HTMLElement[]>} */
  const made = new Map();
  let mode = "video";
  route.watch((path) => {
    const [name, wanted] = path.split("/");
    if (name !== "make") return;
    if (FORMS.has(wanted)) mode = wanted;
    const content = made.get(mode) ?? FORMS.get(mode)?.() ?? [];
    made.set(mode, content);
    tabs.show(mode);
    fill(body, ...content);
  });
  return screen("Make", "A clip or a picture from words, photos and sound.", tabs.element, body);
}
