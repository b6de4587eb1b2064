import { call } from "../api/client.js";
import { Signal } from "../ui/signal.js";
import { recall, remember } from "../ui/storage.js";

/** The lines of a job that are open for editing. They are remade together, since each remake joins the whole book. */
export class Edits {
  #job = "";
  #onRemake;
  /** @type {Record<string, string>} What is typed, by the line's index. It survives a reload. */
  #texts = {};

  changed = new Signal(undefined);

  /** @param {(id: string) => void} onRemake */
  constructor(onRemake) {
    this.#onRemake = onRemake;
  }

  /** @param {string} job */
  open(job) {
    this.#job = job;
    this.#texts = recall(`edits.${job}`) ?? {};
  }

  get size() {
    return Object.keys(this.#texts).length;
  }

  /**
   * @param {number} index
   * @returns {string | undefined}
   */
  get(index) {
    return this.#texts[index];
  }

  /**
   * @param {number} index
   * @param {string} [text] None closes the line.
   */
  set(index, text) {
    if (text === undefined) delete this.#texts[index];
    else this.#texts[index] = text;
    remember(`edits.${this.#job}`, this.size ? this.#texts : null);
    this.changed.set(undefined);
  }

  async remake() {
    const job = this.#job;
    const lines = Object.entries(this.#texts).map(([index, text]) => ({ index: Number(index), text }));
    const { id } = await call("POST", `/v1/jobs/${job}/remake`, { lines });
    remember(`edits.${job}`, null);
    if (job === this.#job) this.#onRemake(id);
  }
}
