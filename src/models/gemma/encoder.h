// The language model of Gemma 3 or Gemma 4 as a text encoder: one pass, no cache, no logits, no pictures or sound.
#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "models/gemma/layer.h"
#include "weights/block_stack.h"

namespace kinevox::gemma {

class Encoder {
 public:
  // `checkpoint` is the root of its file or shards, with the names of any version of transformers or of ComfyUI. It
  // may be in MLX's packing. The embedding table stays in the mapped file, since a prompt needs only a few of its rows.
  Encoder(const Weights& checkpoint, const EncoderConfig& config, const Residency& residency,
          const LoadProgress& progress = {});

  // The layers + 1 hidden states, each [tokens, width]: the embedding, then each layer's output, the last of them after
  // the final norm. `ids` has no padding, and fits the window of the local layers. `after_layer` may throw, to cancel.
  std::vector<Tensor> operator()(std::span<const int> ids, const std::function<void()>& after_layer = {}) const;

 private:
  Tensor embed(std::span<const int> ids) const;

  EncoderConfig config_;
  Weights weights_;
  std::variant<Tensor, Quantized> embedding_;
  Norm norm_;
  BlockStack<Layer> layers_;
};

}  // namespace kinevox::gemma
