import { button } from "../ui/button.js";
import { fill, setAttributes } from "../ui/dom.js";
import { icon } from "../ui/icon.js";

/**
 * @param {HTMLMediaElement} media
 * @param {string} label
 * @param {string} look
 */
export function playButton(media, label = "Play", look = "primary round") {
  const play = () =>
    media.play().catch((error) => {
      if (error.name !== "AbortError") throw new Error("This browser cannot play that. Download it instead.");
    });
  const element = button(label, () => media.paused ? play() : media.pause(), { icon: "play", look, bare: true });
  const show = () => {
    const name = media.paused ? label : "Pause";
    fill(setAttributes(element, { "aria-label": name, title: name }), icon(media.paused ? "play" : "pause"));
  };
  media.addEventListener("play", show);
  media.addEventListener("pause", show);
  return element;
}
