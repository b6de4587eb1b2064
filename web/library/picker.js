import { KINDS_OF_MEDIUM } from "../api/job-words.js";
import { openDialog } from "../ui/dialog.js";
import { browser } from "./browser.js";

/** @type {ReturnType<typeof browser> | undefined} One serves every field. */
let results;
/** @type {(job: import("../api/types.js").Job) => void} */
let choose;

/**
 * Lets the user choose a result from the Library.
 * @param {import("../api/job-words.js").Medium} medium
 * @param {typeof choose} onPick
 */
export function pickResult(medium, onPick) {
  results ??= browser((job) => choose(job));
  results.showKinds(KINDS_OF_MEDIUM[medium]);
  const dialog = openDialog("Choose from the Library", [results.element], "wide tall");
  choose = (job) => {
    dialog.close();
    onPick(job);
  };
}
