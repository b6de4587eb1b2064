import { KINDS_OF_MEDIUM } from "../api/job-words.js";
import { screen } from "../ui/blocks.js";
import { segments } from "../ui/segments.js";
import { browser } from "./browser.js";
import { openResult } from "./result-dialog.js";

/** @type {Record<string, string[]>} */
const KINDS = { all: Object.values(KINDS_OF_MEDIUM).flat(), ...KINDS_OF_MEDIUM };

export function libraryScreen() {
  const filter = segments(
    "Show",
    [["all", "All"], ["video", "Clips"], ["image", "Images"], ["speech", "Speech"]],
    (medium) => {
      scrollTo(0, 0);
      results.showKinds(KINDS[medium]);
    },
  );
  const results = browser((job) => openResult(job.id), filter.element);
  filter.show("all");
  results.showKinds(KINDS.all);
  return screen("Library", "Everything that you have made, with its recipe.", null, results.element);
}
