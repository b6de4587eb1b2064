import { failureOf } from "../api/client.js";
import { showFailure } from "../form/failure.js";
import { actions } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { fill, h, onlyChanges, setAttributes, setText } from "../ui/dom.js";
import { clock, count, dotted } from "../ui/format.js";
import { icon } from "../ui/icon.js";

/** @typedef {import("../api/types.js").Line & {id: string, chapter?: string}} ShownLine */

const STATUSES = {
  waiting: "Waiting",
  making: "Being made",
  made: "Not checked",
  passed: "Passed",
  flagged: "Flagged",
};

/**
 * @param {ShownLine} line
 * @param {import("./edits.js").Edits} edits
 * @param {() => void} onClose
 */
function editor({ index }, edits, onClose) {
  const text = h("textarea", { rows: 2, dir: "auto", "aria-label": `The words of line ${index + 1}` });
  text.value = edits.get(index) ?? "";
  text.addEventListener("input", () => edits.set(index, text.value));
  const errors = h("div", { class: "errors", "aria-live": "polite" });
  const remake = () => edits.remake().catch((error) => showFailure(errors, failureOf(error)));
  const send = button("Remake", remake, { icon: "retry", look: "primary small" });
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) send.click();
  });
  const hint = h("small", {}, "The same words give another take.");
  return {
    element: h(
      "div",
      { class: "stack" },
      text,
      errors,
      actions(send, button("Cancel", onClose, { look: "small" }), hint),
    ),
    text,
    update: () => setText(send.children[1], edits.size > 1 ? `Remake ${count(edits.size, "line")}` : "Remake"),
  };
}

/**
 * @param {ShownLine} line
 * @param {import("./line-player.js").LinePlayer} player
 * @param {import("./edits.js").Edits} edits
 * @returns {import("../ui/keyed-list.js").Row<ShownLine>}
 */
export function lineRow(line, player, edits) {
  const number = line.index + 1;
  const quiet = { look: "quiet", bare: true };
  const play = button(`Hear line ${number}`, () => player.toggle(line), { icon: "play", ...quiet });
  const showPlaying = onlyChanges((/** @type {boolean} */ playing) => {
    fill(setAttributes(play, { "aria-pressed": String(playing) }), icon(playing ? "stop" : "play"));
  });

  const said = h("p", { dir: "auto" });
  const body = h("div", {}, said);
  /** @type {ReturnType<typeof editor> | undefined} */
  let editing;
  const close = () => {
    edits.set(line.index);
    edit.focus();
  };
  const open = () => {
    edits.set(line.index, edits.get(line.index) ?? line.text);
    editing?.text.focus();
  };
  const edit = button(`Edit line ${number}`, open, { icon: "pen", ...quiet });

  const about = h("small");
  const fault = h("small", { class: "fault", dir: "auto" });
  const heard = h("small", { dir: "auto" });
  const element = h(
    "li",
    {},
    line.chapter && h("h3", { dir: "auto" }, line.chapter),
    h("span", { class: "time number" }, String(number)),
    h("div", { class: "about" }, body, fault, heard, about),
    actions(play, edit),
  );

  return {
    element,
    update(latest) {
      line = latest;
      element.dataset.status = line.status;
      play.disabled = !line.audio && line.start === null;
      showPlaying(player.isPlaying(line.id));
      setText(said, line.text);
      if (Boolean(editing) !== (edits.get(line.index) !== undefined)) {
        editing = editing ? undefined : editor(line, edits, close);
        fill(body, editing?.element ?? said);
      }
      editing?.update();
      const flagged = line.status === "flagged";
      setText(fault, flagged ? line.problem ?? "" : "");
      setText(heard, flagged ? `Heard: ${line.heard || "nothing"}` : "");
      const time = line.start !== null && clock(line.start);
      const takes = line.takes > 1 && count(line.takes, "take");
      setText(about, dotted(STATUSES[line.status], line.speaker, time, takes, line.edited && "edited"));
    },
  };
}
