// The language model of Gemma 3 or Gemma 4: a text encoder in one pass, and the parts that a Generator writes with.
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
  // may be in MLX's packing or GGUF's. The embedding table stays in the mapped file, since a prompt needs only a few of
  // its rows.
  Encoder(const Weights& checkpoint, const EncoderConfig& config, const Residency& residency,
          const LoadProgress& progress = {});

  // The layers + 1 hidden states, each [tokens, width]: the embedding, then each layer's output, the last of them after
  // the final norm. `ids` has no padding, and fits the window of the local layers. `after_layer` may throw, to cancel.
  std::vector<Tensor> operator()(std::span<const int> ids, const std::function<void()>& after_layer = {}) const;

  // [tokens, width], as the first layer takes them.
  Tensor embed(std::span<const int> ids) const;

  // Adds embedded tokens to `past`, and gives the final state [1, width] of the last of them.
  Tensor read_on(const Tensor& tokens, Past& past, const std::function<void()>& after_layer) const;

  // From a final state to logits. This loads the whole embedding table, which is its weight.
  Linear tied_head() const;

 private:
  EncoderConfig config_;
  Weights weights_;
  std::variant<Tensor, Quantized, GgufMatrix> embedding_;
  Norm norm_;
  BlockStack<Layer> layers_;
};

// The root of the checkpoint, with the matrices of its layers rounded as they are read.
Weights with_layers_in(Quantization quantization, const Weights& checkpoint);

}  // namespace kinevox::gemma
