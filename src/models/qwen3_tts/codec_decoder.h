// Frames to samples, as a stream: however the frames are cut into pieces, the samples are those of the whole.
#pragma once

#include <span>
#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "models/qwen3_tts/frame.h"
#include "models/qwen3_tts/vocoder.h"
#include "nn/decoder.h"

namespace kinevox::qwen3_tts {

class CodecDecoder {
 public:
  // What a stream remembers: 64 KiB for each frame of the published codec, so start one for each utterance.
  class State {
   public:
    State(State&&) = default;
    State& operator=(State&&) = default;

    // An independent stream from the same point, at almost no cost.
    State fork() const;

   private:
    friend CodecDecoder;
    State() = default;
    State(const State&) = default;

    void make_room(int frames);

    int position_ = 0;
    ConvHistory history_;
    KvCache cache_;
    Vocoder::State vocoder_;
  };

  // `checkpoint` is the root of the speech tokenizer's model.safetensors, with no quantisation.
  CodecDecoder(const Weights& checkpoint, const CodecConfig& c);

  // A stream that has already been through `reference`, which takes a small part of the time of decoding it.
  State start(std::span<const Frame> reference = {}) const;

  // One or more frames to [frames · frame_samples, 1], from −1 to 1.
  Tensor operator()(std::span<const Frame> frames, State& state) const;

 private:
  Tensor dequantize(std::span<const Frame> frames) const;
  Tensor latents(std::span<const Frame> frames, State& state) const;

  std::vector<Tensor> codebooks_;
  Conv1d semantic_, acoustic_, conv_;
  Linear in_;
  Decoder transformer_;
  Linear out_;
  Vocoder vocoder_;
};

}  // namespace kinevox::qwen3_tts
