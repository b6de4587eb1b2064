import { failureOf, get } from "../api/client.js";
import { isUnfinished } from "../api/jobs.js";
import { showFailure } from "../form/failure.js";
import { button } from "../ui/button.js";
import { h, renderer, setText } from "../ui/dom.js";
import { count, dotted } from "../ui/format.js";
import { keyedList } from "../ui/keyed-list.js";
import { segments } from "../ui/segments.js";
import { Edits } from "./edits.js";
import { LinePlayer } from "./line-player.js";
import { lineRow } from "./line-row.js";

/** @typedef {import("../api/types.js").Lines} Lines */

const PAGE = 50;
const REFRESH_MS = 400;

/** @param {number} number */
const figure = (number) => number.toLocaleString("en");

/** @param {Lines["counts"]} counts */
function summary({ waiting, making, made, passed, flagged }) {
  const total = waiting + making + made + passed + flagged;
  return dotted(
    waiting + making ? `${figure(total - waiting - making)} of ${count(total, "line")} made` : count(total, "line"),
    passed && `${figure(passed)} passed`,
    flagged && `${figure(flagged)} flagged`,
    made && `${figure(made)} not checked`,
  );
}

/**
 * A job's lines, a page at a time, so that a book of any length costs the same.
 * @param {(id: string) => void} onRemake Gets the job that a remake has queued.
 */
export function linesView(onRemake) {
  /** @type {import("../api/types.js").Job} */
  let job;
  let offset = 0;
  let status = "";
  let remade = ""; // The job that carries on from the one on show, at the same place.

  const player = new LinePlayer();
  const edits = new Edits((id) => {
    remade = id;
    follow.checked = false;
    onRemake(id);
  });
  const list = h("ol", { class: "lines" });
  const showRows = keyedList(
    list,
    (/** @type {import("./line-row.js").ShownLine} */ line) => lineRow(line, player, edits),
  );
  /** @type {import("./line-row.js").ShownLine[]} */
  let shown = [];
  edits.changed.listen(() => showRows(shown));
  for (const event of ["play", "pause"]) player.audio.addEventListener(event, () => showRows(shown));
  const errors = h("div", { class: "errors", "aria-live": "polite" });
  const none = h("p", { class: "muted" });
  const counts = h("small", { class: "counts" });
  const range = h("span", { class: "time" });

  /** @param {number} first */
  function turnTo(first, only = status) {
    offset = first;
    filter.show(status = only);
    follow.checked = false;
    if (element.getBoundingClientRect().top < 0) scrollBy(0, element.getBoundingClientRect().top);
    refresh();
  }
  const filter = segments("Show", [["", "All"], ["flagged", "Flagged"]], (only) => turnTo(0, only));
  const follow = h("input", { type: "checkbox" });
  follow.addEventListener("change", () => {
    if (follow.checked) filter.show(status = "");
    refresh();
  });
  const following = h("label", { class: "follow" }, follow, "Follow");
  list.addEventListener("focusin", () => follow.checked = false); // A line must not move away from under the user.
  const chapters = h("select", { "aria-label": "Go to a chapter" });
  chapters.addEventListener("change", () => turnTo(Number(chapters.value), ""));
  const showChapters = renderer(
    chapters,
    (/** @type {Lines["chapters"]} */ all) => all.map((each) => h("option", { value: each.first_line }, each.title)),
  );
  const earlier = button("Earlier lines", () => turnTo(Math.max(0, offset - PAGE)), { icon: "up", bare: true });
  const later = button("Later lines", () => turnTo(offset + PAGE), { icon: "down", bare: true });
  const pager = h("div", { class: "pager" }, range, earlier, later);
  const toolbar = h("div", { class: "toolbar" }, filter.element, chapters, following, counts, pager);
  const element = h("section", { "aria-label": "Lines" }, toolbar, errors, list, none, player.audio);

  /** @param {Lines} page */
  function draw(page) {
    const titles = new Map(page.chapters.map((chapter) => [chapter.first_line, chapter.title]));
    shown = page.data.map((line) => ({ ...line, id: `${job.id} ${line.index}`, chapter: titles.get(line.index) }));
    showRows(shown);
    const isRead = Object.values(page.counts).some(Boolean);
    setText(counts, isRead ? summary(page.counts) : "");
    none.hidden = page.data.length > 0;
    setText(
      none,
      isRead
        ? "No line is flagged."
        : isUnfinished(job)
        ? "The lines appear once the text is read."
        : "It has no lines.",
    );
    setText(
      range,
      page.total ? `${figure(offset + 1)}–${figure(offset + page.data.length)} of ${figure(page.total)}` : "",
    );
    earlier.disabled = offset === 0;
    later.disabled = offset + PAGE >= page.total;
    showChapters(page.chapters);
    chapters.hidden = page.chapters.length < 2;
    chapters.selectedIndex = Math.max(
      0,
      page.chapters.filter((each) => each.first_line <= page.data[0]?.index).length - 1,
    );
    if (follow.checked) list.querySelector("[data-status=making]")?.scrollIntoView({ block: "nearest" });
  }

  async function load() {
    const path = `/v1/jobs/${job.id}/lines`;
    if (follow.checked && job.status === "running") {
      /** @type {Lines} */
      const { data: [current] } = await get(path, { status: "making", limit: 1 });
      if (current && follow.checked) offset = current.index - current.index % PAGE;
    }
    const place = () => `${job.id} ${status} ${offset}`;
    const asked = place();
    /** @type {Lines} */
    const page = await get(path, { status, offset, limit: PAGE });
    if (asked !== place() || !path.includes(job.id)) return;
    if (offset > 0 && offset >= page.total && page.total > 0) turnTo(Math.max(0, page.total - PAGE));
    else draw(page);
  }

  // One request at a time, and one more if anything has changed meanwhile.
  let loading = false, stale = false;
  async function refresh() {
    stale = true;
    if (loading) return;
    loading = true;
    while (stale) {
      stale = false;
      await load().then(() => showFailure(errors, null), (error) => showFailure(errors, failureOf(error)));
      if (job.status === "running") await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    }
    loading = false;
  }

  /** @param {import("../api/types.js").Job} latest */
  function show(latest) {
    if (latest.id !== job?.id) {
      showRows(shown = []);
      edits.open(latest.id);
      if (latest.id !== remade) {
        offset = 0;
        filter.show(status = "");
        follow.checked = isUnfinished(latest);
      }
    }
    player.job = job = latest;
    following.hidden = !isUnfinished(job);
    refresh();
  }

  return { element, show };
}
