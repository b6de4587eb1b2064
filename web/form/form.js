import { ApiError } from "../api/client.js";
import { h } from "../ui/dom.js";
import { Signal } from "../ui/signal.js";
import { recall, remember } from "../ui/storage.js";
import { toast } from "../ui/toast.js";
import { showFailure } from "./failure.js";

/** @typedef {import("../api/types.js").Fields} Fields */

/**
 * @typedef {object} Field
 * @property {string} name Of its value in the draft, and as a rule of its field in a request.
 * @property {HTMLElement} element
 * @property {unknown} initial
 * @property {string[]} params The other fields of a request that it answers for.
 * @property {(value: any) => void} show
 * @property {(value: any) => Fields} write Its share of the request.
 * @property {(request: Fields) => unknown} read The value that gives this request, or undefined for the initial one.
 * @property {(value: any) => string | false | undefined} problem Why the form cannot be sent yet.
 * @property {(failure: import("../api/types.js").Failure | null) => void} report
 */

// What a stored request holds even when nobody chose it.
/** @type {Fields} */
const IMPLIED = { metadata: true, normalize: true, device: "auto", engine: "auto", speed: 1, format: "wav" };

/** What is typed into a form, and how that becomes a request. A field that is hidden or disabled is not sent. */
export class Form {
  /** @type {Field[]} */
  #fields = [];
  /** @type {Fields} */
  #values;
  #draft;
  /** @type {Fields | null} What the browser has refused to store. */
  #unstored = null;

  changed = new Signal(undefined);

  /** The place for a failure that is no field's fault. */
  otherErrors = h("div", { class: "errors", "aria-live": "polite" });

  /** @param {string} [draft] The name under which it survives a reload. */
  constructor(draft) {
    this.#draft = draft;
    this.#values = (draft && recall(`draft.${draft}`)) || {};
  }

  /** @param {Field} field */
  add(field) {
    this.#fields.push(field);
    if (typeof this.#values[field.name] !== typeof field.initial) this.#values[field.name] = field.initial;
    field.show(this.#values[field.name]);
  }

  /** @param {string} name */
  get(name) {
    return this.#values[name];
  }

  /** @param {Fields} values */
  set(values) {
    Object.assign(this.#values, values);
    for (const field of this.#fields.filter(({ name }) => name in values)) {
      field.show(values[field.name]);
      field.report(null);
    }
    if (this.#draft) this.#store({ ...this.#unstored, ...values });
    this.changed.set(undefined);
  }

  /** @param {Fields} changes They go over what is stored, which another tab may have typed. */
  #store(changes) {
    const name = `draft.${this.#draft}`;
    const stored = remember(name, { ...recall(name), ...changes });
    if (!stored && !this.#unstored) {
      toast("This browser cannot store the draft, so a reload would lose it.", { failed: true });
    }
    this.#unstored = stored ? null : changes;
  }

  /**
   * Shows an element only while a condition holds.
   * @param {() => unknown} condition
   * @param {HTMLElement} element
   */
  when(condition, element) {
    this.changed.watch(() => element.hidden = !condition());
    return element;
  }

  #active() {
    return this.#fields.filter(({ element }) => !element.closest("[hidden], fieldset:disabled"));
  }

  /** @returns {Fields} */
  request() {
    return Object.assign({}, ...this.#active().map((field) => field.write(this.get(field.name))));
  }

  /**
   * Fills the form from a job's request, and offers to undo that.
   * @param {Fields} request
   */
  load(request) {
    const before = { ...this.#values };
    this.set(Object.fromEntries(this.#fields.map((field) => [field.name, field.read(request) ?? field.initial])));
    const known = ["kind", ...this.#fields.flatMap((field) => [field.name, ...field.params])];
    const lost = Object.keys(request).filter((name) => !known.includes(name) && request[name] !== IMPLIED[name]);
    const remark = lost.length ? `, but for what this form lacks: ${lost.join(", ")}` : "";
    toast(`The settings are in the form${remark}.`, { action: ["Undo", () => this.set(before)] });
  }

  /** What keeps the form from being sent. */
  problems() {
    return this.#active().flatMap((field) => {
      const message = field.problem(this.get(field.name));
      return message ? [{ param: field.name, message }] : [];
    });
  }

  /** Throws the first problem. */
  check() {
    const [problem] = this.problems();
    if (problem) throw new ApiError(problem);
  }

  /**
   * Shows a failure beside the field at fault, in the place of any other.
   * @param {import("../api/types.js").Failure | null} failure
   * @returns {HTMLElement} Where it is.
   */
  report(failure) {
    const param = failure?.param?.split(/[.[]/)[0] ?? "";
    const active = this.#active();
    const culprit = active.find(({ name }) => name === param) ?? active.find(({ params }) => params.includes(param));
    for (const field of this.#fields) field.report(field === culprit ? failure : null);
    showFailure(this.otherErrors, culprit ? null : failure);
    culprit?.element.closest("details")?.setAttribute("open", "");
    return culprit?.element ?? this.otherErrors;
  }
}
