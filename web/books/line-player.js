import { keyed } from "../api/client.js";
import { contentUrl } from "../api/media.js";
import { h } from "../ui/dom.js";

/** Plays one line at a time. */
export class LinePlayer {
  audio = h("audio", { preload: "none" });
  /** @type {import("../api/types.js").Job | undefined} */
  job;
  #line = "";

  /** @param {string} id */
  isPlaying(id) {
    return id === this.#line && !this.audio.paused;
  }

  /** @param {import("./line-row.js").ShownLine} line */
  async toggle(line) {
    if (this.isPlaying(line.id)) return this.audio.pause();
    this.#line = line.id;
    // The store may have dropped the line's own piece. It is still in the whole.
    const inWhole = this.job?.content && `${keyed(contentUrl(this.job.id))}#t=${line.start},${line.end}`;
    for (const source of [line.audio && keyed(line.audio), inWhole]) {
      if (!source) continue;
      this.audio.src = source;
      const failure = await this.audio.play().catch((error) => error);
      if (!failure || failure.name === "AbortError") return;
    }
    this.audio.pause();
    throw new Error("The sound of that line is no longer stored. Remake it.");
  }
}
