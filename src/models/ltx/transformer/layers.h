// The two layers of which LTX's blocks are made.
#pragma once

#include "nn/linear.h"
#include "tensor/transformer.h"

namespace kinevox::ltx {

// What the layers take: `modulate`, rounded to fp8 on the way if `layer` would round it.
template <class Layer>
Linear::Input modulate_for(const Layer& layer, const Tensor& x, const Modulation& modulation, Norm norm, float eps) {
  if (layer.takes_fp8()) return modulate_to_fp8(x, modulation, norm, eps);
  return modulate(x, modulation, norm, eps);
}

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
  Tensor operator()(const Linear::Input& x, const Linear::Input& context, const Rotation& x_rotation = {},
                    const Rotation& context_rotation = {}) const;

  // Self-attention in which each token sees only itself.
  Tensor pass_values(const Linear::Input& x) const { return out_(gated(v_(x), x)); }

  bool takes_fp8() const { return q_.takes_fp8() && k_.takes_fp8() && v_.takes_fp8() && gate_.takes_fp8(); }

 private:
  Linear::Input gated(const Tensor& heads, const Linear::Input& x) const;

  Linear q_, k_, v_, gate_, out_;
  Tensor q_norm_, k_norm_;
  int heads_;
  float eps_;
};

class GeluFeedForward {
 public:
  GeluFeedForward(const Weights& w, int width, bool bias);

  Tensor operator()(const Linear::Input& x) const;

  bool takes_fp8() const { return up_.takes_fp8() && down_.takes_fp8(); }

 private:
  Linear up_, down_;
};

}  // namespace kinevox::ltx
