// The small transformer that completes a frame: from the talker's state and first code, it draws the other codes in
// turn.
#pragma once

#include <optional>
#include <vector>

#include "models/qwen3_tts/config.h"
#include "nn/linear.h"

namespace kinevox::qwen3_tts {

// Whose frames can be drawn in one step.
inline constexpr int kMostStreams = 128;

class CodePredictor {
 public:
  CodePredictor(const Weights& w, const ModelConfig& c);

  // Room for one frame of each stream. The next frame overwrites it.
  KvCache make_cache(int streams = 1) const;

  // Codes [count] of `group`, from 1 on, as [count, talker width].
  Tensor embed(int group, const Tensor& codes) const;

  // The logits [streams, codebook size] of code `group`. For group 1, `x` has two rows for each stream: the talker's
  // state and the embedding of code 0. For each later one it is the embedding of the code before.
  Tensor logits(int group, const Tensor& x, KvCache& cache) const;

 private:
  Decoder decoder_;
  std::optional<Linear> projection_;  // From the talker's width, where the two differ.
  std::vector<Tensor> embeddings_;
  std::vector<Linear> heads_;
  std::vector<Tensor> starts_;  // Each pass's first positions, made here because a recorded step cannot.
};

}  // namespace kinevox::qwen3_tts
