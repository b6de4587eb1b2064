// The two layers of which LTX's blocks are made.
#pragma once

#include "nn/linear.h"
#include "tensor/transformer.h"

namespace kinevox::ltx {

// Queries and keys are normalised across all heads before they are rotated, and the input gates each head's result.
class GatedAttention {
 public:
  struct Spec {
    int width;          // Of the input and the output.
    int context_width;  // Of what is attended to.
    int inner_width;    // Of all heads together.
    int heads;
    float eps;
  };

  GatedAttention(const Weights& w, const Spec& spec);

  // [tokens, width] in and out. Without rotations, positions play no part.
  Tensor operator()(const Tensor& x, const Tensor& context, const Rotation& x_rotation = {},
                    const Rotation& context_rotation = {}) const;

 private:
  Linear q_, k_, v_, gate_, out_;
  Tensor q_norm_, k_norm_;
  int heads_;
  float eps_;
};

class GeluFeedForward {
 public:
  GeluFeedForward(const Weights& w, int width, bool bias);

  Tensor operator()(const Tensor& x) const { return down_(up_(x, {.gelu = true})); }

 private:
  Linear up_, down_;
};

}  // namespace kinevox::ltx
