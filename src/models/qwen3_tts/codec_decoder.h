// Frames to samples, as a stream: however the frames are cut into pieces, the samples are those of the whole.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "models/qwen3_tts/frame.h"
#include "models/qwen3_tts/vocoder.h"
#include "nn/decoder.h"
#include "nn/sequence_step.h"

namespace kinevox::qwen3_tts {

class CodecDecoder {
 public:
  static constexpr int kChunkFrames = 16;  // Through the vocoder at a time. Its last layers take 0.7 MB a frame, each.

  // What a stream remembers: 64 KiB for each frame of the published codec, so start one for each utterance.
  class State {
   public:
    State(State&&) = default;
    State& operator=(State&&) = default;

    // An independent stream from the same point, at almost no cost.
    State fork() const;

    // Takes the memory for so many more frames now. Otherwise decoding them does.
    void make_room(int frames);

   private:
    friend CodecDecoder;
    State() = default;
    State(const State&) = default;

    int position_ = 0;
    KvCache cache_;
    Tensor tails_;  // What all the convolutions remember, end to end.
  };

  // `checkpoint` is the root of the speech tokenizer's model.safetensors, with no quantisation.
  CodecDecoder(const Weights& checkpoint, const CodecConfig& c);
  CodecDecoder(const CodecDecoder&) = delete;
  CodecDecoder& operator=(const CodecDecoder&) = delete;

  // Records a chunk of every size now, where steps are recorded. Otherwise each is at its first use.
  void record() const;

  // A stream that has already been through `reference`, which takes a small part of the time of decoding it.
  State start(std::span<const Frame> reference = {}) const;

  // One or more frames to [frames · frame_samples, 1], from −1 to 1.
  Tensor operator()(std::span<const Frame> frames, State& state) const;

 private:
  struct Histories {
    ConvHistory first;
    Vocoder::State vocoder;

    std::vector<ConvHistory*> all();
    Tensor packed();
  };

  Device device() const { return codebooks_.front().device(); }
  Histories unpack(const Tensor& tails) const;

  // `codes` is int32 [groups · frames], one group after another.
  Tensor embed(const Tensor& codes, Histories& histories) const;
  Tensor decode_chunk(std::span<const Frame> frames, State& state) const;

  std::vector<Tensor> codebooks_;
  Conv1d semantic_, acoustic_, conv_;
  Linear in_;
  Decoder transformer_;
  Linear out_;
  Vocoder vocoder_;
  std::vector<Shape> tail_shapes_;
  Tensor no_tails_;                             // Zeros, for the start of a stream.
  mutable std::map<int, SequenceStep> chunks_;  // By their frames. All streams share them.
};

}  // namespace kinevox::qwen3_tts
