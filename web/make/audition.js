import { ApiError, failureOf } from "../api/client.js";
import { statusOf } from "../api/job-words.js";
import { cancel, deleted, getJob, isUnfinished, jobs, submit } from "../api/jobs.js";
import { field } from "../form/field.js";
import { attempt } from "../form/form-element.js";
import { speechPlayer } from "../media/speech-player.js";
import { actions, notice } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h, renderer, setText } from "../ui/dom.js";

/** @typedef {import("../api/types.js").Job} Job */

/**
 * Lets a talking clip's speech be heard before the render. It is a speech job, whose id the clip then takes, so what
 * was heard is what is used.
 * @param {import("../form/form.js").Form} form
 * @param {() => import("../api/types.js").Fields} speech The request for it, as the form now stands.
 */
export function audition(form, speech) {
  /** @type {Job | null} */
  let job = null;
  const isCurrent = () => job?.id === form.get("audition").id && form.get("audition").of === JSON.stringify(speech());
  const take = () => isCurrent() && job?.status === "succeeded" && job.id;

  /** @param {Job | null} latest */
  function learn(latest) {
    const changed = latest?.id !== job?.id || latest?.status !== job?.status;
    job = latest;
    if (changed) form.set({});
    else show();
  }

  async function hear() {
    if (!speech().text) throw new ApiError({ param: "text", message: "Write what they say." });
    const of = JSON.stringify(speech());
    const started = await submit(speech()).catch((error) => {
      const failure = failureOf(error);
      throw new ApiError({ ...failure, param: failure.param === "model" ? "speech_model" : failure.param });
    });
    learn(jobs.value?.find(({ id }) => id === started.id) ?? started);
    form.set({ audition: { id: started.id, of } });
  }

  /** @param {{id?: string, of?: string}} wanted A reused take has no `of`: it is of the script that came with it. */
  function recover({ id, of }) {
    if (id && !of) return queueMicrotask(() => form.set({ audition: { id, of: JSON.stringify(speech()) } }));
    if (!id || id === job?.id) return;
    getJob(id).catch(() => null).then((found) => {
      if (id !== form.get("audition").id) return;
      if (found) learn(found);
      else form.set({ audition: {} });
    });
  }

  const status = h("small", { role: "status" });
  const body = h("div", { class: "stack" });
  const showBody = renderer(body, (/** @type {{id?: string, state?: string}} */ { id, state }) => {
    const again = (/** @type {string} */ label) =>
      button(label, () => attempt(form, hear), { icon: "speech", look: "small" });
    if (!job || !id || !state) return [actions(again("Hear it first"))];
    if (isUnfinished(job)) return [actions(button("Cancel", () => cancel(id), { look: "small" }))];
    const remarks = [
      job.error && notice("error", job.error.message),
      ...job.warnings.map((text) => notice("warning", text)),
    ];
    return [job.content && speechPlayer(job), ...remarks, actions(again("Another take"))];
  });

  function show() {
    const current = isCurrent() ? job : null;
    showBody({ id: current?.id, state: current ? isUnfinished(current) ? "unfinished" : current.status : undefined });
    if (take()) setText(status, "The clip will use exactly this take.");
    else if (current) setText(status, statusOf(current));
    else {setText(
        status,
        job ? "The script has changed since the last take." : "Speech takes seconds; the render takes minutes.",
      );}
  }

  const control = h("div", { class: "audition", role: "group" }, body, status);
  const element = field(form, "audition", "Listen before the render", control, {
    initial: {},
    params: ["audio"],
    show: recover,
    read: ({ text, audio }) => text && audio && { id: audio },
    write: () => ({}),
    problem: () => isCurrent() && job !== null && isUnfinished(job) && "Wait for the speech, or cancel it.",
  });
  form.changed.watch(show);
  jobs.listen((all) => learn(all?.find(({ id }) => id === form.get("audition").id) ?? job));
  deleted.listen((id) => id === job?.id && learn(null));
  return { element, take };
}
