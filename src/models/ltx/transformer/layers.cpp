#include "models/ltx/transformer/layers.h"

namespace kinevox::ltx {

GatedAttention::GatedAttention(const Weights& w, const Spec& spec)
    : q_(w / "to_q", {.in = spec.width, .out = spec.inner_width, .bias = true}),
      k_(w / "to_k", {.in = spec.context_width, .out = spec.inner_width, .bias = true}),
      v_(w / "to_v", {.in = spec.context_width, .out = spec.inner_width, .bias = true}),
      gate_(w / "to_gate_logits", {.in = spec.width, .out = spec.heads, .bias = true}),
      out_(w / "to_out.0", {.in = spec.inner_width, .out = spec.width, .bias = true}),
      q_norm_(w.tensor("q_norm.weight", {spec.inner_width})),
      k_norm_(w.tensor("k_norm.weight", {spec.inner_width})),
      heads_(spec.heads),
      eps_(spec.eps) {}

Tensor GatedAttention::operator()(const Tensor& x, const Tensor& context, const Rotation& x_rotation,
                                  const Rotation& context_rotation) const {
  // One name is reused from the queries on, so that each large tensor is freed once it has been read.
  Tensor y = norm_and_rotate(q_(x), q_norm_, eps_, x_rotation);
  {
    const Tensor k = norm_and_rotate(k_(context), k_norm_, eps_, context_rotation);
    y = attention(y, k, v_(context), {.heads = heads_});
  }
  y = gate_heads(y, gate_(x));
  return out_(y);
}

GeluFeedForward::GeluFeedForward(const Weights& w, int width, bool bias)
    : up_(w / "net.0.proj", {.in = width, .out = 4 * width, .bias = bias}),
      down_(w / "net.2", {.in = 4 * width, .out = width, .bias = bias}) {}

}  // namespace kinevox::ltx
