#include "models/z_image/block.h"

#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

constexpr float kHeadEps = 1e-5F;  // Whatever the config has for the other norms.

}  // namespace

SelfAttention::SelfAttention(const Weights& w, const TransformerConfig& c)
    : q_(w / "to_q", {.in = c.width, .out = c.width}),
      k_(w / "to_k", {.in = c.width, .out = c.width}),
      v_(w / "to_v", {.in = c.width, .out = c.width}),
      out_(w / "to_out.0", {.in = c.width, .out = c.width}),
      q_norm_(w.tensor("norm_q.weight", {c.head_dim()})),
      k_norm_(w.tensor("norm_k.weight", {c.head_dim()})),
      heads_(c.heads) {}

Tensor SelfAttention::operator()(const Tensor& x, const Rotation& rotation) const {
  const auto placed = [&](const Tensor& y, const Tensor& norm) {
    return reshape(norm_and_rotate(reshape(y, {-1, norm.size(0)}), norm, kHeadEps, rotation), x.shape());
  };
  return out_(attention(placed(q_(x), q_norm_), placed(k_(x), k_norm_), v_(x), {.heads = heads_}));
}

Block::Block(const Weights& w, const TransformerConfig& c, Kind kind)
    : attention_(w / "attention", c),
      gate_(w / "feed_forward.w1", {.in = c.width, .out = c.mlp_width()}),
      up_(w / "feed_forward.w3", {.in = c.width, .out = c.mlp_width()}),
      down_(w / "feed_forward.w2", {.in = c.mlp_width(), .out = c.width}),
      before_attention_(w.tensor("attention_norm1.weight", {c.width})),
      before_feed_forward_(w.tensor("ffn_norm1.weight", {c.width})),
      after_attention_(w / "attention_norm2", c.width, c.eps),
      after_feed_forward_(w / "ffn_norm2", c.width, c.eps),
      eps_(c.eps) {
  if (kind == Kind::plain) return;
  modulation_.emplace(w / "adaLN_modulation.0", Linear::Spec{.in = c.time_width(), .out = 4 * c.width, .bias = true});
}

Tensor Block::operator()(const Tensor& x, const Rotation& rotation, const Tensor& time) const {
  if (!modulation_) {
    const Tensor h = x + after_attention_(attention_(rms_norm(x, before_attention_, eps_), rotation));
    return h + after_feed_forward_(feed_forward(rms_norm(h, before_feed_forward_, eps_)));
  }
  // A scale and a gate for attention, then the same for the feed-forward.
  const Tensor table = reshape(cast((*modulation_)(time), DType::f32), {4, -1});
  const Tensor no_shift = zeros({1, x.size(1)}, x.device());
  const auto scaled = [&](const Tensor& y, const Tensor& norm, int row) {  // The norm's weight joins the scale.
    const Tensor factors = (slice(table, 0, row, row + 1) + 1) * norm;
    return modulate(y, {.scale = factors + -1, .shift = no_shift}, Norm::rms, eps_);
  };
  const auto gate = [&](int row) { return tanh(slice(table, 0, row, row + 1)); };
  const Tensor h = add_gated(x, after_attention_(attention_(scaled(x, before_attention_, 0), rotation)), gate(1), {});
  return add_gated(h, after_feed_forward_(feed_forward(scaled(h, before_feed_forward_, 2))), gate(3), {});
}

BlockStack<Block> stack_of(const Weights& w, int count, const TransformerConfig& c, Block::Kind kind,
                           const Residency& residency, const Tick& tick) {
  return {w, count, residency, [c, kind](const Weights& place, int) { return Block(place, c, kind); },
          [&](int, int) { tick(); }};
}

}  // namespace kinevox::z_image
