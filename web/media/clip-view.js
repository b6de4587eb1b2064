import { keyed } from "../api/client.js";
import { contentUrl, pictureUrl } from "../api/media.js";
import { h } from "../ui/dom.js";
import { playFrom } from "./play-from.js";

const STILL_SIDE = 1280;

/**
 * A clip. The server reads more formats than a browser plays, so one that will not play is shown as stills.
 * @param {string} id
 * @param {import("../ui/dom.js").Attributes} attributes Of its video element.
 */
export function clipView(id, attributes = {}) {
  // The player's own Download would record an address that may hold the key.
  const usual = { playsinline: true, preload: "metadata", controlslist: "nodownload" };
  const video = playFrom(contentUrl(id), h("video", { ...usual, ...attributes }));
  const still = h("img", { alt: "A frame of the clip" });
  const element = h("div", { class: "clip" }, video);
  let wanted = 0;

  // One at a time, and then the latest that was wanted.
  const showStill = () => {
    const url = keyed(pictureUrl(id, STILL_SIDE, wanted));
    if (still.complete && still.getAttribute("src") !== url) still.src = url;
  };
  const useStills = () => {
    video.pause();
    element.replaceChildren(still, h("small", {}, "This browser cannot play the clip, so these are stills."));
    showStill();
  };
  still.addEventListener("load", showStill);
  still.addEventListener("error", () => element.replaceChildren(h("p", {}, "The clip is gone, or cannot be read.")));
  video.addEventListener("error", useStills);
  video.addEventListener("loadedmetadata", () => video.videoWidth || useStills());

  return {
    element,
    video,
    /** @param {number} seconds */
    seek(seconds) {
      wanted = seconds;
      if (element.contains(video)) video.currentTime = seconds;
      else showStill();
    },
  };
}
