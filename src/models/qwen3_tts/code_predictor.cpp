#include "models/qwen3_tts/code_predictor.h"

#include <array>

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {

CodePredictor::CodePredictor(const Weights& w, const ModelConfig& c) : decoder_(w / "model", c.predictor) {
  const int width = c.predictor.attention.width;
  const int talker_width = c.talker.attention.width;
  if (width != talker_width) {
    projection_ = Linear(w / "small_to_mtp_projection", {.in = talker_width, .out = width, .bias = true});
  }
  for (int i = 0; i < c.groups - 1; ++i) {
    const Tensor embedding = (w / "model" / "codec_embedding" / i).stored("weight", {c.codebook_size, talker_width});
    embeddings_.push_back(to_device(embedding, w.device()));
    heads_.push_back(Linear(w / "lm_head" / i, {.in = width, .out = c.codebook_size}));
    starts_.push_back(from_ints(std::array{i == 0 ? 0 : i + 1}, w.device()));
  }
}

KvCache CodePredictor::make_cache() const { return decoder_.make_cache(static_cast<int>(heads_.size()) + 1); }

Tensor CodePredictor::embed(int group, const Tensor& codes) const {
  return take_rows(embeddings_.at(group - 1), codes);
}

Tensor CodePredictor::logits(int group, const Tensor& x, KvCache& cache) const {
  const Tensor h = decoder_(projection_ ? (*projection_)(x) : x, starts_.at(group - 1), cache);
  return heads_[group - 1](slice(h, 0, h.size(0) - 1, h.size(0)), decoder_.norm().fused());
}

}  // namespace kinevox::qwen3_tts
