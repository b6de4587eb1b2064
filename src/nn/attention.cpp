#include "nn/attention.h"

#include <fmt/core.h>

#include <cmath>

#include "tensor/ops.h"

namespace kinevox {
namespace {

Tensor rope_frequencies(const AttentionConfig& c, Device device) {
  std::vector<float> frequencies(c.head_dim / 2);
  for (std::size_t i = 0; i < frequencies.size(); ++i) {  // In float32, as the models were trained.
    frequencies[i] = 1 / std::pow(static_cast<float>(c.rope_theta), static_cast<float>(2 * i) / c.head_dim);
  }
  return from_floats(frequencies, {c.head_dim / 2}, device);
}

Tensor head_norm(const Weights& w, const AttentionConfig& c) {
  return c.head_norms ? w.tensor("weight", {c.head_dim}) : Tensor();
}

Tensor qkv_bias(const Weights& w, const AttentionConfig& c) {
  if (!c.qkv_biases) return {};
  const Shape shared = {c.kv_heads * c.head_dim};
  return concat({w.tensor("q_proj.bias", {c.heads * c.head_dim}), w.tensor("k_proj.bias", shared),
                 w.tensor("v_proj.bias", shared)},
                0);
}

}  // namespace

AttentionConfig parse_attention_config(const Config& config) {
  const int width = config["hidden_size"].size();
  const int heads = config["num_attention_heads"].size();
  const AttentionConfig c{.width = width,
                          .heads = heads,
                          .kv_heads = config["num_key_value_heads"].size_or(heads),
                          .head_dim = config["head_dim"].size_or(width / heads),
                          .rope_theta = config["rope_theta"].as<double>()};
  if (c.heads > 1024) throw config["num_attention_heads"].unfit("which is too many");
  if (c.heads % c.kv_heads != 0) throw config["num_key_value_heads"].unfit("which does not divide the number of heads");
  if (c.head_dim == 0 || c.head_dim % 4 != 0 || c.head_dim > AttentionSpec::kMaxHeadDim) {
    throw config["head_dim"].unfit(fmt::format("which is not a multiple of 4 up to {}", AttentionSpec::kMaxHeadDim));
  }
  if (c.rope_theta <= 0) throw config["rope_theta"].unfit("which is not positive");
  return c;
}

Attention::Attention(const Weights& w, const AttentionConfig& c, const Tensor& gain)
    : config_(c),
      qkv_(w.matrix(
          {{"q_proj", c.heads * c.head_dim}, {"k_proj", c.kv_heads * c.head_dim}, {"v_proj", c.kv_heads * c.head_dim}},
          c.width, gain)),
      qkv_bias_(qkv_bias(w, c)),
      out_(w / "o_proj", {.in = c.heads * c.head_dim, .out = c.width}),
      spec_{.frequencies = rope_frequencies(c, w.device()),
            .q_norm = head_norm(w / "q_norm", c),
            .k_norm = head_norm(w / "k_norm", c),
            .eps = c.eps,
            .window = c.window} {}

KeysAndValues Attention::make_past(int capacity, int sequences) const {
  const Shape shape = {sequences * config_.kv_heads, capacity, config_.head_dim};
  const Device device = spec_.frequencies.device();
  return {uninitialized(shape, device), uninitialized(shape, device), sequences};
}

Tensor Attention::project(const Tensor& x, Fusion fusion) const {
  fusion.bias = qkv_bias_;
  return linear(x, qkv_, fusion);
}

Tensor Attention::operator()(const Tensor& x, const Tensor& start, KeysAndValues& past, const Fusion& before,
                             const Fusion& after) const {
  return out_(causal_attention(project(x, before), start, past, spec_), after);
}

Tensor Attention::operator()(const Tensor& x, const Sequences& sequences, int layer, const Fusion& before,
                             const Fusion& after) const {
  return out_(causal_attention(project(x, before), sequences, layer, spec_), after);
}

}  // namespace kinevox
