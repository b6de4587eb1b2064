import { call, failureOf } from "../api/client.js";
import { models } from "../api/catalog.js";
import { submit } from "../api/jobs.js";
import { recentJobs } from "../queue/recent-jobs.js";
import { card, section } from "../ui/blocks.js";
import { linger } from "../ui/button.js";
import { h, setText } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { seedField } from "./clip-fields.js";
import { onlyHere } from "./cloud-fields.js";
import { formElement, row, submitButton } from "./form-element.js";
import { selectField } from "./inputs.js";
import { planView } from "./plan-view.js";

/** @typedef {import("../api/types.js").Fields} Fields */

const TYPING_MS = 300;

/**
 * @typedef {object} Composition
 * @property {import("./form.js").Form} form
 * @property {import("../ui/dom.js").Child[]} fields
 * @property {() => Fields} request
 * @property {() => string} verb The label of its button.
 * @property {(job: import("../api/types.js").Job) => boolean} shows Which recent jobs to list beside it.
 */

/**
 * A form beside what it would make: the server's plan for it, the button that queues it, and the latest results.
 * @param {Composition} composition
 */
export function composer({ form, fields, request, verb, shows }) {
  const plan = planView();
  const takes = ["1", "2", "3", "4", "6", "8"].map((
    number,
  ) => /** @type {[string, string]} */ ([number, count(Number(number), "seed")]));
  const seeds = row(
    onlyHere(form, seedField(form)),
    selectField(form, "takes", "Takes", takes, { write: () => ({}) }),
  );
  const send = submitButton("", "make");
  const queued = h("p", { class: "visually-hidden", role: "status" });

  let checking = new AbortController();
  let refused = false; // A check takes back only its own errors, and not those of sending.
  async function check() {
    const { signal } = checking;
    // The plan does not depend on the prompt, so it need not wait for one.
    const problems = form.problems();
    const lacking = problems.find(({ param }) => param !== "prompt");
    if (lacking) return plan.say(lacking.message);
    const body = { ...request(), ...(problems.length > 0 && { prompt: "A plan." }), dry_run: true };
    try {
      plan.show(await call("POST", "/v1/jobs", body, { signal }));
      if (refused) form.report(null);
      refused = false;
    } catch (error) {
      if (signal.aborted) return;
      refused = true;
      const beside = form.report(failureOf(error)) !== form.otherErrors;
      plan.say(beside ? "The plan appears once the marked field is mended." : "There is no plan for this yet.");
    }
  }

  let timer = 0;
  function checkSoon() {
    const number = Number(form.get("takes"));
    setText(send.children[1], number > 1 ? `${verb()} (${count(number, "take")})` : verb());
    checking.abort();
    checking = new AbortController();
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_MS);
    plan.markStale();
  }

  async function queue() {
    const { seed, ...rest } = request();
    const number = Number(form.get("takes"));
    for (let take = 0; take < number; take++) {
      await submit({ ...rest, seed: /^\d+$/.test(seed) ? String(BigInt(seed) + BigInt(take)) : seed });
      queued.textContent = `Queued ${count(take + 1, "take")}.`;
    }
    await linger();
  }

  form.changed.watch(checkSoon);
  models.listen(checkSoon);
  return formElement(
    form,
    queue,
    { class: "composer" },
    card(...fields),
    h(
      "div",
      { class: "stage" },
      card(plan.element, seeds, form.otherErrors, send, queued),
      section("Latest", recentJobs(shows)),
    ),
  );
}
