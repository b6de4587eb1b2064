import { ApiError, send, UNREACHABLE } from "../api/client.js";
import { fileName } from "../api/job-words.js";
import { submit } from "../api/jobs.js";
import { serverEvents } from "../api/server-events.js";
import { audioPlayer, PLAYER_BARS } from "../media/audio-player.js";
import { waveform } from "../media/waveform.js";
import { actions, emptyState, notice } from "../ui/blocks.js";
import { button, linger } from "../ui/button.js";
import { fill, h, setText, setVariables } from "../ui/dom.js";
import { clock, dotted } from "../ui/format.js";
import { icon } from "../ui/icon.js";
import { PcmStream, SAMPLE_RATE } from "./pcm.js";

/** @typedef {import("../api/types.js").Fields} Fields */

const TICK_MS = 100;

/**
 * Streams a speech job's request into `pcm`.
 * @param {Fields} request
 * @param {PcmStream} pcm
 * @param {AbortSignal} signal
 * @param {() => void} onAudio Called after each piece.
 * @returns {Promise<{result: Fields, warnings: string[]}>}
 */
async function stream({ text, kind: _kind, format: _format, ...options }, pcm, signal, onAudio) {
  const wire = { response_format: "pcm", sample_rate: SAMPLE_RATE, stream_format: "sse", job_defaults: true };
  const response = await send("POST", "/v1/audio/speech", { ...options, input: text, ...wire }, { signal });
  for await (const event of serverEvents(response)) {
    if (event?.data.type === "speech.audio.delta") {
      pcm.add(event.data.audio);
      onAudio();
    }
    if (event?.data.type === "speech.audio.done") return event.data;
    if (event?.data.type === "error") throw new ApiError(event.data.error);
  }
  throw new ApiError(UNREACHABLE);
}

/** The latest take: heard while it is made, and then there to replay, download or keep. */
export function takeView() {
  const sound = h("div", {}, emptyState("speech", "Nothing said yet", "Speech plays here as soon as it begins."));
  const status = h("small", { role: "status" });
  const offers = h("div", { class: "stack" });
  let stop = () => {};
  let shownUrl = "";

  /**
   * Resolves when the server has finished, which may be long before it has been heard.
   * @param {Fields} request
   */
  async function speak(request) {
    stop();
    sound.querySelector("audio")?.pause();
    // The last take is put back unless this one comes to have some sound.
    const last = { sound: [...sound.children], status: status.textContent ?? "" };
    let url = "";
    const pcm = new PcmStream();
    const streaming = new AbortController();
    let whole = false;

    const offer = (/** @type {import("../ui/dom.js").Child} */ other) => {
      shownUrl = url ||= URL.createObjectURL(pcm.wav());
      const link = h(
        "a",
        { class: "button", href: url, download: fileName(request.text, "wav") },
        icon("download"),
        "Download",
      );
      fill(offers, actions(link, other));
    };
    const end = stop = () => {
      if (streaming.signal.aborted) return;
      streaming.abort();
      clearInterval(ticker);
      pcm.silence();
      if (!whole) setText(status, pcm.seconds ? "Stopped before the end." : last.status);
      if (!whole && pcm.seconds) offer(null);
      const hadFocus = sound.contains(document.activeElement);
      if (pcm.seconds) fill(sound, audioPlayer(url, pcm.seconds, pcm.peaks));
      else fill(sound, ...whole ? [emptyState("speech", "Nothing was said")] : last.sound);
      if (hadFocus) sound.querySelector("button")?.focus();
    };

    const bars = h("div", { class: "bars" });
    const time = h("span", { class: "time" });
    let drawn = -1;
    const tick = () => {
      pcm.schedule();
      if (drawn !== pcm.seconds) fill(bars, waveform(pcm.peaks, PLAYER_BARS), waveform(pcm.peaks, PLAYER_BARS));
      drawn = pcm.seconds;
      setVariables(bars, { played: pcm.seconds && pcm.heardSeconds / pcm.seconds });
      setText(time, clock(pcm.heardSeconds));
      if (!whole) setText(status, pcm.seconds ? "Speaking…" : "Getting ready…");
      else if (pcm.drained) end();
    };
    const ticker = setInterval(tick, TICK_MS);
    const stopButton = button("Stop", end, { icon: "stop", look: "primary round", bare: true });
    fill(sound, h("div", { class: "player" }, stopButton, h("div", { class: "track" }, bars), time));
    tick();
    sound.scrollIntoView({ block: "nearest" });

    const dropLast = () => {
      if (!pcm.seconds || streaming.signal.aborted) return;
      URL.revokeObjectURL(shownUrl);
      shownUrl = "";
      fill(offers);
    };

    try {
      const { result, warnings } = await stream(request, pcm, streaming.signal, dropLast);
      whole = true;
      setText(
        status,
        dotted(result.voice !== result.model && result.voice, result.model, result.device, `seed ${result.seed}`),
      );
      offer(
        button("Keep in Library", () => submit({ ...request, model: result.model, seed: result.seed }).then(linger), {
          icon: "library",
        }),
      );
      offers.append(...warnings.map((warning) => notice("warning", warning)));
    } catch (error) {
      if (streaming.signal.aborted) return;
      end();
      throw error;
    }
  }

  return { element: h("section", { class: "card take", "aria-label": "Take" }, sound, status, offers), speak };
}
