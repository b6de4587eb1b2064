import { h } from "../ui/dom.js";
import { playButton } from "./play-button.js";
import { playFrom } from "./play-from.js";

/**
 * Plays a recording, which is fetched only then.
 * @param {string} label
 * @param {string} src
 */
export function listenButton(label, src) {
  const audio = playFrom(src, h("audio", { preload: "none" }));
  return h("span", {}, playButton(audio, label, "quiet round"), audio);
}
