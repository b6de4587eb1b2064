import { failureOf, get } from "../api/client.js";
import { caughtUp } from "../api/connection.js";
import { deleted, ended, newestFirst } from "../api/jobs.js";
import { isKept, trash } from "../api/trash.js";
import { Signal } from "../ui/signal.js";

/** @typedef {import("../api/types.js").Job} Job */
/** @typedef {{kinds: string[], words: string}} Search */

const PAGE = 100;

/** The results that match a search, newest first: fetched a page at a time, and kept up to date. */
export class Results {
  /** @type {Job[]} */
  #loaded = [];
  /** @type {Search} */
  #search = { kinds: [], words: "" };
  #turn = 0; // An answer for an earlier turn is dropped.
  #fetching = false;
  #stale = false; // What is loaded is of another search.
  /** @type {Set<string>} The ids around which something may have changed unseen. */
  #unchecked = new Set();

  /** @type {Job[]} */
  items = [];
  hasMore = true;
  /** @type {string | null} */
  #cursor = null;
  /** @type {import("../api/types.js").Failure | null} */
  failure = null;
  changed = new Signal(undefined);

  constructor() {
    trash.listen(() => this.#publish());
    deleted.listen((id) => {
      this.#loaded = this.#loaded.filter((job) => job.id !== id);
      this.#publish();
    });
    caughtUp.listen(() => this.refresh());
    ended.listen((job) => job.content && this.#search.kinds.includes(job.kind) && this.#arrive(job));
  }

  /** @param {Search} search */
  find(search) {
    this.#search = search;
    this.#loaded = this.#loaded.filter((job) => search.kinds.includes(job.kind));
    this.#stale = true;
    this.refresh();
  }

  /** Has the newest page fetched anew, and each other once it is in view. Until then the old results stay. */
  refresh() {
    this.#turn++;
    this.#fetching = false;
    this.#stale ||= !this.#loaded.length;
    this.#unchecked = new Set(this.#loaded.map(({ id }) => id));
    this.failure = null;
    this.#publish();
  }

  /**
   * Fetches a page if the view lacks one. Only a view that can be seen asks.
   * @param {number} first
   * @param {number} end
   */
  async need(first, end) {
    if (this.#fetching || this.failure) return;
    const after = this.#nextPage(first, end);
    if (after === undefined) return;
    const turn = this.#turn;
    this.#fetching = true;
    try {
      const { kinds, words } = this.#search;
      const page = await get("/v1/jobs", { status: "succeeded", kind: kinds.join(), q: words, limit: PAGE, after });
      if (turn !== this.#turn) return;
      this.#merge(after, page);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.failure = failureOf(error);
    }
    this.#fetching = false;
    this.#publish();
  }

  /**
   * @param {number} first
   * @param {number} end
   * @returns {string | null | undefined} The id that it follows, null for the newest page, or undefined for none.
   */
  #nextPage(first, end) {
    if (this.#stale || this.#unchecked.has(this.#loaded[0]?.id)) return null;
    const place = this.#loaded.slice(first, end).findIndex(({ id }) => this.#unchecked.has(id));
    if (place >= 0) return this.#loaded[PAGE * Math.floor((first + place) / PAGE) - 1]?.id ?? null;
    return this.hasMore && this.items.length < end ? this.#cursor : undefined;
  }

  /**
   * Puts a page in the place of what was loaded between its ends.
   * @param {string | null} after
   * @param {import("../api/types.js").Page<Job>} page
   */
  #merge(after, { data, last_id: last, has_more: hasMore }) {
    const isDeepest = this.#stale || !hasMore || (last ?? "") <= (this.#cursor ?? "");
    const newer = this.#loaded.filter(({ id }) => after && id >= after);
    const older = this.#loaded.filter(({ id }) => !isDeepest && id < (last ?? ""));
    this.#loaded = [...newer, ...data, ...older];
    for (const { id } of data) this.#unchecked.delete(id);
    if (isDeepest) [this.hasMore, this.#cursor] = [hasMore, last];
    this.#stale = false;
  }

  get settled() {
    return !this.#stale;
  }

  /** @param {Job} job */
  #arrive(job) {
    if (this.#search.words || this.#stale || this.#fetching) return this.refresh(); // Only the server can match words.
    const onALaterPage = this.hasMore && job.id < (this.#cursor ?? "");
    if (onALaterPage || this.#loaded.some(({ id }) => id === job.id)) return;
    this.#loaded = [job, ...this.#loaded].sort(newestFirst);
    this.#publish();
  }

  #publish() {
    this.items = trash.value.size ? this.#loaded.filter(isKept) : this.#loaded;
    this.changed.set(undefined);
  }
}
