// The server decodes a picture for each request, and a browser has few connections. So one is asked for only once it
// has stayed in view for a moment, and a few at a time.
import { keyed } from "../api/client.js";
import { h } from "../ui/dom.js";

const AT_ONCE = 3;
const DWELL_MS = 90;

/** @type {Set<string>} The browser has these in its cache. */
const fetched = new Set();
/** @type {Map<HTMLImageElement, number>} With the time at which each came into view. */
const waiting = new Map();
let loading = 0;

function loadNext() {
  for (const [image, since] of waiting) {
    if (loading === AT_ONCE || performance.now() - since < DWELL_MS) return;
    waiting.delete(image);
    if (!image.isConnected) continue;
    observer.unobserve(image);
    loading++;
    const url = image.src = keyed(image.dataset.src ?? "");
    image.decode().then(() => fetched.add(url), () => {}).finally(() => {
      loading--;
      loadNext();
    });
  }
}

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const image = /** @type {HTMLImageElement} */ (target);
    if (isIntersecting) waiting.set(image, performance.now());
    else waiting.delete(image);
  }
  setTimeout(loadNext, DWELL_MS + 10);
}, { rootMargin: "300px" });

/**
 * It is invisible until it has loaded, so what lies behind it stands in.
 * @param {string} url
 */
export function picture(url) {
  const image = h("img", {
    class: "picture",
    alt: "",
    draggable: "false",
    onload: (event) => event.target.classList.add("loaded"),
  });
  if (fetched.has(keyed(url))) {
    image.classList.add("loaded");
    image.src = keyed(url);
  } else {
    image.dataset.src = url;
    observer.observe(image);
  }
  return image;
}
