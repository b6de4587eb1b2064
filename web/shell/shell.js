import { models, obstacle } from "../api/catalog.js";
import { connected } from "../api/connection.js";
import { isUnfinished, jobs } from "../api/jobs.js";
import { booksScreen } from "../books/books-screen.js";
import { editScreen } from "../edit/edit-screen.js";
import { libraryScreen } from "../library/library-screen.js";
import { makeScreen } from "../make/make-screen.js";
import { modelsScreen } from "../models/models-screen.js";
import { queueScreen } from "../queue/queue-screen.js";
import { settingsScreen } from "../settings/settings-screen.js";
import { speakScreen } from "../speak/speak-screen.js";
import { emptyState, notice } from "../ui/blocks.js";
import { fill, h, renderer } from "../ui/dom.js";
import { dotted, words } from "../ui/format.js";
import { toasts } from "../ui/toast.js";
import { navigation } from "./navigation.js";
import { go, route } from "./route.js";

const SCREENS = new Map([
  ["speak", speakScreen],
  ["books", booksScreen],
  ["make", makeScreen],
  ["edit", editScreen],
  ["queue", queueScreen],
  ["library", libraryScreen],
  ["models", modelsScreen],
  ["settings", settingsScreen],
]);

const screenName = () => route.value.split("/")[0];

/** With no screen in the address, it opens the first that has a model to work with. */
function land() {
  if (SCREENS.has(screenName()) || !models.value) return;
  const ready = models.value.filter((model) => !obstacle(model)).map((model) => model.kind);
  const screens = [["video", "make"], ["image", "make/image"], ["speech", "speak"]];
  go(screens.find(([kind]) => ready.some((other) => other === kind))?.[1] ?? "models", { replace: true });
}

function showTitle() {
  const unfinished = jobs.value?.filter(isUnfinished) ?? [];
  const fraction = unfinished.find((job) => job.progress)?.progress?.fraction;
  const state = fraction ? `${Math.floor(100 * fraction)}%` : unfinished.length && `${unfinished.length} in the queue`;
  document.title = dotted(state, SCREENS.has(screenName()) && words(screenName()), "Kinevox");
}

/** The frame around the screens. Each is made when it is first shown, and then keeps its state. */
export function shell() {
  const main = h("main", {}, emptyState("chip", "Looking at this machine…"));
  const focusHeading = () => main.querySelector("h1")?.focus({ preventScroll: true });

  /** @type {Map<string, {element: HTMLElement, scroll: number}>} */
  const made = new Map();
  /** @type {{element: HTMLElement, scroll: number} | undefined} */
  let shown;
  route.watch(() => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const make = SCREENS.get(screenName());
    if (!make) return land();
    const next = made.get(screenName()) ?? { element: make(), scroll: 0 };
    made.set(screenName(), next);
    if (next === shown) return;
    if (shown) shown.scroll = scrollY;
    fill(main, next.element);
    scrollTo(0, next.scroll);
    if (shown) focusHeading();
    shown = next;
  });
  models.listen(land);
  route.watch(showTitle);
  jobs.listen(showTitle);

  const banner = h("div", { class: "banner", role: "alert" });
  const lost = "The connection to the server is lost. Trying again; what you typed is kept.";
  connected.watch(renderer(banner, (isConnected) => [!isConnected && notice("warning", lost)]));

  const skip = h("button", { type: "button", class: "button skip", onclick: focusHeading }, "Skip to the content");
  return h("div", { class: "shell" }, skip, navigation(), h("div", { class: "page" }, banner, main), toasts);
}
