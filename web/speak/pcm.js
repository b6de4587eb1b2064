// Mono 16-bit speech as it arrives: played with no gaps, measured for a waveform, and kept for a WAV file.

export const SAMPLE_RATE = 24_000;

const PEAK_SAMPLES = SAMPLE_RATE / 50;
const LEAD_SECONDS = 0.08; // Before the first sample, and after the stream has fallen behind.
const SCHEDULED_SECONDS = 4; // Speech may come far faster than it is heard.

export class PcmStream {
  #context = new AudioContext({ sampleRate: SAMPLE_RATE });
  /** @type {Int16Array[]} */
  #chunks = [];
  #samples = 0;
  #scheduled = { chunks: 0, seconds: 0, until: 0 };
  /** @type {number | null} The first byte of a sample that a chunk cut in two. */
  #half = null;

  /** @type {number[]} */
  peaks = [];

  get seconds() {
    return this.#samples / SAMPLE_RATE;
  }

  get heardSeconds() {
    const { seconds, until } = this.#scheduled;
    return Math.max(0, seconds - Math.max(0, until - this.#context.currentTime));
  }

  /** Whether all that has arrived has been heard. */
  get drained() {
    return this.#scheduled.chunks === this.#chunks.length && this.#context.currentTime >= this.#scheduled.until;
  }

  /** @param {string} base64 */
  add(base64) {
    const text = (this.#half === null ? "" : String.fromCharCode(this.#half)) + atob(base64);
    const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
    this.#half = bytes.length % 2 ? bytes[bytes.length - 1] : null;
    const chunk = new Int16Array(bytes.buffer, 0, bytes.length >> 1);
    for (const sample of chunk) {
      const index = Math.floor(this.#samples++ / PEAK_SAMPLES);
      this.peaks[index] = Math.max(this.peaks[index] ?? 0, Math.abs(sample) / 32768);
    }
    if (chunk.length) this.#chunks.push(chunk);
    this.schedule();
  }

  /** Hands the next few seconds to the loudspeaker. To be called several times a second. */
  schedule() {
    const [context, next] = [this.#context, this.#scheduled];
    while (next.chunks < this.#chunks.length && next.until < context.currentTime + SCHEDULED_SECONDS) {
      const chunk = this.#chunks[next.chunks++];
      const buffer = context.createBuffer(1, chunk.length, SAMPLE_RATE);
      buffer.copyToChannel(Float32Array.from(chunk, (sample) => sample / 32768), 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      if (next.until <= context.currentTime) next.until = context.currentTime + LEAD_SECONDS;
      source.start(next.until);
      next.until += buffer.duration;
      next.seconds += buffer.duration;
    }
  }

  silence() {
    this.#context.close();
  }

  wav() {
    const bytes = 2 * this.#samples;
    const [mono, pcm, sampleBytes, bits] = [1, 1, 2, 16];
    return new Blob([
      "RIFF",
      Uint32Array.of(36 + bytes),
      "WAVEfmt ",
      Uint32Array.of(16),
      Uint16Array.of(pcm, mono),
      Uint32Array.of(SAMPLE_RATE, SAMPLE_RATE * sampleBytes),
      Uint16Array.of(sampleBytes, bits),
      "data",
      Uint32Array.of(bytes),
      ...this.#chunks,
    ], { type: "audio/wav" });
  }
}
