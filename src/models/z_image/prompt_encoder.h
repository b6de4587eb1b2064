// From a prompt's tokens to the caption that joins the picture's. None of it depends on the picture or the step, so it
// includes the transformer's layers for the caption alone, which the reference runs again at every step.
#pragma once

#include <span>

#include "models/z_image/block.h"
#include "models/z_image/checkpoint.h"
#include "models/z_image/tick.h"

namespace kinevox::z_image {

// Qwen3, up to its last layer but one. The embedding table stays in the mapped file.
class TextEncoder {
 public:
  TextEncoder(const Part<TextConfig>& part, const Residency& residency, const Tick& tick);

  // Float32 [tokens, width].
  Tensor operator()(std::span<const int> ids, const Tick& tick) const;

 private:
  Weights weights_;
  Tensor embedding_;
  BlockStack<DecoderLayer> layers_;
};

class CaptionRefiner {
 public:
  CaptionRefiner(const Part<TransformerConfig>& part, const Residency& residency, const Tick& tick);

  // The text encoder's states to [padded tokens, width].
  Tensor operator()(const Tensor& states, const Tick& tick) const;

 private:
  TransformerConfig config_;
  RmsNorm norm_;
  Linear embed_;
  Tensor filler_;
  BlockStack<Block> blocks_;
};

// Loading it and running it each tick once for every layer.
class PromptEncoder {
 public:
  PromptEncoder(const Checkpoint& checkpoint, const Residency& residency, const Tick& tick)
      : text_(checkpoint.text, residency, tick), refiner_(checkpoint.transformer, residency, tick) {}

  static int ticks(const Checkpoint& c) {
    return c.text.config.decoder.layers - 1 + c.transformer.config.refiner_layers;
  }

  Tensor operator()(std::span<const int> ids, const Tick& tick) const;

 private:
  TextEncoder text_;
  CaptionRefiner refiner_;
};

}  // namespace kinevox::z_image
