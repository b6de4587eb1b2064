// The sampling loop. A whole frame, both stages and their draws, is one replayed step.
#pragma once

#include <optional>
#include <vector>

#include "base/random.h"
#include "models/qwen3_tts/prompt.h"
#include "tensor/replay.h"

namespace kinevox::qwen3_tts {

// The talker's cache after these positions, with no room for more.
KvCache read_prefill(const Talker& talker, const Tensor& prefill);

class FrameGenerator {
 public:
  // Reads the prompt, and makes room for `config.max_tokens` calls of next(). `talker` must outlive this.
  FrameGenerator(const Talker& talker, const Prompt& prompt, const GenerationConfig& config, Random random);
  FrameGenerator(const FrameGenerator&) = delete;
  FrameGenerator& operator=(const FrameGenerator&) = delete;

  // Draws one token: the frame that it starts, or nothing if it is the stop, after which there is no more to call for.
  // Logits that are not finite are a generation_failed error.
  //
  // With a limit of N tokens, the reference implementation keeps the frames of the first N − 1 calls. The N-th call
  // then tells whether the speech ended there by itself.
  std::optional<Frame> next();

 private:
  std::vector<Tensor> step(const std::vector<Tensor>& inputs);

  const Talker& talker_;
  GenerationConfig config_;
  Random random_;
  KvCache talker_cache_, predictor_cache_;
  Tensor queue_;
  Tensor input_;  // [1, width]: the talker's next position.
  int first_position_;
  int tokens_ = 0;
  std::vector<float> penalties_;  // For each id: the repetition penalty once it has been drawn, and 1 before.
  std::vector<float> bans_;       // For each id: minus infinity if it may not be drawn, else 0.
  Replay replay_;
};

}  // namespace kinevox::qwen3_tts
