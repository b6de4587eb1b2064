import { fill, h, setAttributes, setVariables } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { playButton } from "./play-button.js";
import { playFrom } from "./play-from.js";
import { waveform } from "./waveform.js";

export const PLAYER_BARS = 72;

/**
 * @param {string} src
 * @param {number} seconds
 * @param {number[] | Promise<number[]>} peaks
 */
export function audioPlayer(src, seconds, peaks) {
  const audio = playFrom(src, h("audio", { preload: "metadata" }));
  const seek = h("input", { type: "range", max: seconds, step: "any", value: 0, "aria-label": "Position" });
  seek.addEventListener("input", () => audio.currentTime = seek.valueAsNumber);
  const bars = h("div", { class: "bars" }, waveform([], PLAYER_BARS));
  Promise.resolve(peaks).then((all) => fill(bars, waveform(all, PLAYER_BARS), waveform(all, PLAYER_BARS)), () => {});
  const time = h("span", { class: "time" }, clock(seconds));
  audio.addEventListener("timeupdate", () => {
    seek.valueAsNumber = audio.currentTime;
    setAttributes(seek, { "aria-valuetext": time.textContent = clock(audio.currentTime) });
    setVariables(bars, { played: audio.currentTime / seconds });
  });
  return h("div", { class: "player" }, playButton(audio), h("div", { class: "track" }, bars, seek), time, audio);
}
