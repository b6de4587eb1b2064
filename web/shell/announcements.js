import { kindName, titleOf } from "../api/job-words.js";
import { ended } from "../api/jobs.js";
import { openResult } from "../library/result-dialog.js";
import { toast } from "../ui/toast.js";
import { go } from "./route.js";

/** Tells of each job that ends. One whose row is on the screen is announced by that row. */
export function announceEndings() {
  ended.listen((job) => {
    if (job.status === "cancelled" || document.querySelector(`[data-job="${job.id}"]`)) return;
    if (job.status === "failed") {
      toast(`${kindName(job)} failed.`, {
        failed: true,
        action: ["See why", () => go("queue")],
      });
    } else if (job.kind === "pull") toast(`${titleOf(job)} is downloaded.`);
    else toast(`${kindName(job)} is ready.`, { action: ["Open", () => openResult(job.id)] });
  });
}
