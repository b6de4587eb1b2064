#include "models/qwen3_tts/code_predictor.h"

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {

CodePredictor::CodePredictor(const Weights& w, const ModelConfig& c) : decoder_(w / "model", c.predictor) {
  const int width = c.predictor.attention.width;
  const int talker_width = c.talker.attention.width;
  if (width != talker_width) {
    projection_ = Linear(w.sensitive() / "small_to_mtp_projection", {.in = talker_width, .out = width, .bias = true});
  }
  for (int i = 0; i < c.groups - 1; ++i) {
    const Tensor embedding = (w / "model" / "codec_embedding" / i).stored("weight", {c.codebook_size, talker_width});
    embeddings_.push_back(to_device(embedding, w.device()));
    heads_.push_back(Linear(w.sensitive() / "lm_head" / i, {.in = width, .out = c.codebook_size}));
    starts_.push_back(from_ints(std::vector(kMostStreams, i == 0 ? 0 : i + 1), w.device()));
  }
}

KvCache CodePredictor::make_cache(int streams) const {
  return decoder_.make_cache(static_cast<int>(heads_.size()) + 1, streams);
}

Tensor CodePredictor::embed(int group, const Tensor& codes) const {
  return take_rows(embeddings_.at(group - 1), codes);
}

Tensor CodePredictor::logits(int group, const Tensor& x, KvCache& cache) const {
  const std::int64_t streams = group == 1 ? x.size(0) / 2 : x.size(0);
  Tensor h = decoder_(projection_ ? (*projection_)(x) : x, slice(starts_.at(group - 1), 0, 0, streams), cache);
  if (group == 1) h = slice(reshape(h, {streams, -1}), 1, h.size(1), 2 * h.size(1));
  return heads_[group - 1](h, decoder_.norm().fused());
}

}  // namespace kinevox::qwen3_tts
