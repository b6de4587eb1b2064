import { svg } from "../ui/dom.js";

const QUIETEST_SCALE = 0.05; // So that near silence is not drawn as loud.

/**
 * Bars that fill their box.
 * @param {number[]} peaks From 0 to 1.
 * @param {number} bars
 */
export function waveform(peaks, bars) {
  const heights = Array.from({ length: bars }, (_, bar) => {
    const first = Math.floor(bar * peaks.length / bars);
    const end = Math.max(first + 1, Math.floor((bar + 1) * peaks.length / bars));
    return peaks.slice(first, end).reduce((a, b) => Math.max(a, b), 0);
  });
  const scale = 48 / Math.max(QUIETEST_SCALE, ...heights);
  const path = heights.map((height, bar) => {
    const half = Math.max(1.5, scale * height);
    return `M${bar + 0.5} ${(50 - half).toFixed(1)}v${(2 * half).toFixed(1)}`;
  });
  const box = { class: "waveform", viewBox: `0 0 ${bars} 100`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", box, svg("path", { d: path.join("") }));
}
