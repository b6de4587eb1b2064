import { button } from "../ui/button.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icon.js";

const TICK_MS = 100;

/** @type {Record<string, string>} */
const REFUSALS = {
  NotAllowedError: "The browser may not use the microphone. Allow it for this page, or choose a file.",
  NotFoundError: "There is no microphone. Connect one, or choose a file.",
};

/**
 * Records until it is pressed again. If it leaves the page first, the microphone is let go and nothing is kept.
 * @param {(file: File) => void} onRecorded
 * @param {(failure: import("../api/types.js").Failure | null) => void} report
 */
export function recordButton(onRecorded, report) {
  /** @type {MediaRecorder | null} */
  let recorder = null;

  async function start() {
    if (!navigator.mediaDevices) {
      return report({ message: "A browser records only over HTTPS or on localhost. Choose a file instead." });
    }
    // A clone should hear the voice as it is.
    const audio = { echoCancellation: false, noiseSuppression: false };
    try {
      record(await navigator.mediaDevices.getUserMedia({ audio }));
      report(null);
    } catch (error) {
      const { name, message } = /** @type {DOMException} */ (error);
      report({ message: REFUSALS[name] ?? `The microphone does not start: ${message}` });
    }
  }

  /** @param {MediaStream} stream */
  function record(stream) {
    const context = new AudioContext();
    const analyser = new AnalyserNode(context);
    context.createMediaStreamSource(stream).connect(analyser);
    const samples = new Float32Array(analyser.fftSize);
    const level = h("meter", { "aria-hidden": "true" });
    const elapsed = h("span", { class: "time" }, "0 s");
    const began = performance.now();
    const ticker = setInterval(() => {
      if (!element.isConnected) recorder?.stop();
      analyser.getFloatTimeDomainData(samples);
      level.value = Math.sqrt(Math.max(0, ...samples));
      elapsed.textContent = `${Math.floor((performance.now() - began) / 1000)} s`;
    }, TICK_MS);

    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => { // Once, when it stops.
      recorder = null;
      clearInterval(ticker);
      context.close();
      for (const track of stream.getTracks()) track.stop();
      element.classList.remove("recording");
      fill(element, ...idle);
      const extension = data.type.includes("mp4") ? "m4a" : data.type.includes("ogg") ? "ogg" : "webm";
      if (element.isConnected) onRecorded(new File([data], `Recording.${extension}`, { type: data.type }));
    };
    recorder.start();
    element.classList.add("recording");
    fill(element, icon("stop"), h("span", {}, "Stop"), level, elapsed);
  }

  const element = button("Record", () => recorder ? recorder.stop() : start(), { icon: "microphone", look: "small" });
  const idle = [...element.children];
  return element;
}
