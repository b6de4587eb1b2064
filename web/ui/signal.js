/**
 * A value that tells its listeners when it is set. Screens live as long as the page, so nobody unsubscribes.
 * @template T
 */
export class Signal {
  /** @type {((value: T) => unknown)[]} */
  #listeners = [];

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** @param {(value: T) => unknown} listener Called with each later value. */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /** @param {(value: T) => unknown} listener Called with this value too. */
  watch(listener) {
    this.listen(listener);
    listener(this.value);
  }
}
