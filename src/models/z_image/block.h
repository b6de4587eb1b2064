// A block of Z-Image's single stream: attention and a SwiGLU, each between two norms.
#pragma once

#include <optional>

#include "models/z_image/config.h"
#include "models/z_image/tick.h"
#include "nn/linear.h"
#include "nn/norm.h"
#include "tensor/transformer.h"
#include "weights/block_stack.h"

namespace kinevox::z_image {

class SelfAttention {
 public:
  SelfAttention(const Weights& w, const TransformerConfig& c);

  // [tokens, width] in and out.
  Tensor operator()(const Tensor& x, const Rotation& rotation) const;

 private:
  Linear q_, k_, v_, out_;
  Tensor q_norm_, k_norm_;
  int heads_;
};

class Block {
 public:
  enum class Kind { plain, timed };

  Block(const Weights& w, const TransformerConfig& c, Kind kind);

  // [tokens, width] in and out. Only a timed block takes `time` [1, time_width], which scales each branch's input and
  // gates its output.
  Tensor operator()(const Tensor& x, const Rotation& rotation, const Tensor& time = {}) const;

 private:
  Tensor feed_forward(const Tensor& x) const { return down_(silu(gate_(x)) * up_(x)); }

  SelfAttention attention_;
  Linear gate_, up_, down_;
  Tensor before_attention_, before_feed_forward_;  // The norms' weights.
  RmsNorm after_attention_, after_feed_forward_;
  std::optional<Linear> modulation_;
  float eps_;
};

// The blocks at `w / 0` and on.
BlockStack<Block> stack_of(const Weights& w, int count, const TransformerConfig& c, Block::Kind kind,
                           const Residency& residency, const Tick& tick);

}  // namespace kinevox::z_image
