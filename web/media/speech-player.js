import { contentUrl, describe } from "../api/media.js";
import { audioPlayer } from "./audio-player.js";

const LONGEST_DRAWN = 1800; // Seconds. A waveform takes a pass over all of the sound.

/** @param {import("../api/types.js").Job} job Speech that has succeeded. */
export function speechPlayer(job) {
  return audioPlayer(
    contentUrl(job.id),
    job.result?.duration ?? 0,
    job.result?.duration > LONGEST_DRAWN ? [] : describe(job.id, true).then((media) => media.waveform),
  );
}
