#include "models/ltx/transformer/layers.h"

#include <utility>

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

Tensor GatedAttention::operator()(const Linear::Input& x, const Linear::Input& context, const Rotation& x_rotation,
                                  const Rotation& context_rotation) const {
  // One name is reused from the queries on, so that each large tensor is freed once it has been read.
  Tensor y = norm_and_rotate(q_(x), q_norm_, eps_, x_rotation);
  {
    const Tensor k = norm_and_rotate(k_(context), k_norm_, eps_, context_rotation);
    y = attention(y, k, v_(context), {.heads = heads_});
  }
  const Linear::Input heads = gated(std::exchange(y, {}), x);
  return out_(heads);
}

Linear::Input GatedAttention::gated(const Tensor& heads, const Linear::Input& x) const {
  if (out_.takes_fp8()) return gate_heads_to_fp8(heads, gate_(x));
  return gate_heads(heads, gate_(x));
}

GeluFeedForward::GeluFeedForward(const Weights& w, int width, bool bias)
    : up_(w / "net.0.proj", {.in = width, .out = 4 * width, .bias = bias}),
      down_(w / "net.2", {.in = 4 * width, .out = width, .bias = bias}) {}

Tensor GeluFeedForward::operator()(const Linear::Input& x) const {
  if (!takes_fp8()) return down_(up_(std::get<Tensor>(x), {.gelu = true}));
  const Linear::Input inner = gelu_tanh_to_fp8(up_(x));
  return down_(inner);
}

}  // namespace kinevox::ltx
