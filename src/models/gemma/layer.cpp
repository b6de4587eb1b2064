#include "models/gemma/layer.h"

#include <cmath>

#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::gemma {

Norm::Norm(const Weights& w, int width, const EncoderConfig& c)
    : factors_(cast(w.tensor("weight", {width}), DType::f32)), eps_(c.eps) {
  if (c.generation == Generation::gemma_3) factors_ = factors_ + 1;
}

Tensor Norm::operator()(const Tensor& x) const {
  return cast(rms_norm(cast(x, DType::f32), factors_, eps_), x.dtype());
}

Rope::Rope(const HeadsConfig& c, int tokens, Device device, int first) {
  const int pairs = c.head_dim / 2;
  std::vector<float> frequencies(pairs);
  for (int i = 0; i < c.rotated_pairs; ++i) frequencies[i] = std::pow(c.rope_theta, -1.0 * i / pairs) / c.rope_stretch;
  std::vector<float> positions(tokens);
  for (int i = 0; i < tokens; ++i) positions[i] = first + i;
  const Tensor angles = from_floats(positions, {tokens, 1, 1}, device) * from_floats(frequencies, {pairs}, device);
  cos_ = cos(angles);
  sin_ = sin(angles);
}

Tensor Rope::operator()(const Tensor& x) const {
  const auto half = cos_.size(-1);
  const Tensor front = slice(x, -1, 0, half);
  const Tensor back = slice(x, -1, half, 2 * half);
  return cast(concat({front * cos_ - back * sin_, back * cos_ + front * sin_}, -1), x.dtype());
}

SelfAttention::SelfAttention(const Weights& w, const EncoderConfig& c, const HeadsConfig& kind)
    : q_(w / "q_proj", {.in = c.width, .out = c.heads * kind.head_dim}),
      k_(w / "k_proj", {.in = c.width, .out = kind.kv_heads * kind.head_dim}),
      out_(w / "o_proj", {.in = c.heads * kind.head_dim, .out = c.width}),
      q_norm_(w / "q_norm", kind.head_dim, c),
      k_norm_(w / "k_norm", kind.head_dim, c),
      heads_(c.heads),
      head_dim_(kind.head_dim),
      scale_(c.attention_scale),
      eps_(c.eps),
      normalizes_values_(c.generation == Generation::gemma_4) {
  if (!kind.keys_are_values) v_.emplace(w / "v_proj", Linear::Spec{.in = c.width, .out = kind.kv_heads * head_dim_});
}

Tensor SelfAttention::operator()(const Tensor& x, const Rope& rope, LayerPast* past) const {
  const auto split = [&](const Tensor& y) { return reshape(y, {x.size(0), -1, head_dim_}); };
  const auto merge = [&](const Tensor& y) { return reshape(y, {x.size(0), -1}); };
  const Tensor keys = split(k_(x));
  Tensor v = v_ ? split((*v_)(x)) : keys;
  if (normalizes_values_) v = rms_norm(v, {}, eps_);
  const Tensor q = rope(q_norm_(split(q_(x))));
  const Tensor k = rope(k_norm_(keys));
  if (past != nullptr) return out_(past->attend(q, k, v, scale_));
  return out_(attention(merge(q), merge(k), merge(v), {.heads = heads_, .causal = true, .scale = scale_}));
}

Layer::Layer(const Weights& w, const EncoderConfig& c, const HeadsConfig& kind)
    : attention_(w / "self_attn", c, kind),
      gate_(w / "mlp.gate_proj", {.in = c.width, .out = c.feed_forward_width}),
      up_(w / "mlp.up_proj", {.in = c.width, .out = c.feed_forward_width}),
      down_(w / "mlp.down_proj", {.in = c.feed_forward_width, .out = c.width}),
      before_attention_(w / "input_layernorm", c.width, c),
      after_attention_(w / "post_attention_layernorm", c.width, c),
      before_feed_forward_(w / "pre_feedforward_layernorm", c.width, c),
      after_feed_forward_(w / "post_feedforward_layernorm", c.width, c),
      output_scale_(c.generation == Generation::gemma_4 ? w.tensor("layer_scalar", {1}) : Tensor()) {}

Tensor Layer::operator()(const Tensor& x, const Rope& rope, LayerPast* past) const {
  const Tensor h = x + after_attention_(attention_(before_attention_(x), rope, past));
  const Tensor normed = before_feed_forward_(h);
  const Tensor y = h + after_feed_forward_(down_(gate_(normed, {.gelu = true}) * up_(normed)));
  return output_scale_ ? y * output_scale_ : y;
}

}  // namespace kinevox::gemma
