#include "nn/decoder.h"

#include <algorithm>

#include "tensor/ops.h"

namespace kinevox {
namespace {

Tensor layer_scale(const Weights& w, const DecoderConfig& c) {
  return c.layer_scales ? w.tensor("scale", {c.attention.width}) : Tensor();
}

// The first and the last eighth of the layers write a trained decoder's largest activations, and later cancel them.
Weights down_projection(const Weights& w, const DecoderConfig& c, int index) {
  const Weights down = w / "mlp" / "down_proj";
  return 8 * std::min(index, c.layers - 1 - index) < c.layers ? down.sensitive() : down;
}

// x + scale · branch. With no scale, the sum is fused into the branch's last product.
template <class Branch>
Tensor add_branch(const Tensor& x, const Tensor& scale, const Branch& branch) {
  return scale ? x + scale * branch(Fusion{}) : branch(Fusion{.residual = x});
}

}  // namespace

DecoderConfig parse_decoder_config(const Config& config) {
  DecoderConfig c{.attention = parse_attention_config(config),
                  .layers = config["num_hidden_layers"].size(),
                  .mlp_width = config["intermediate_size"].size(),
                  .eps = static_cast<float>(config["rms_norm_eps"].as<double>())};
  c.attention.eps = c.eps;
  return c;
}

KvCache regrown(const KvCache& cache, int length, int capacity) {
  KvCache grown;
  for (const KeysAndValues& layer : cache) {
    const Shape shape = {layer.keys.size(0), capacity, layer.keys.size(2)};
    grown.push_back({uninitialized(shape, layer.keys.device()), uninitialized(shape, layer.keys.device())});
    if (length > 0) restore(grown.back(), {slice(layer.keys, 1, 0, length), slice(layer.values, 1, 0, length)});
  }
  return grown;
}

DecoderLayer::DecoderLayer(const Weights& w, const DecoderConfig& c, int index)
    : attention_norm_(w / "input_layernorm", c.attention.width, c.eps),
      mlp_norm_(w / "post_attention_layernorm", c.attention.width, c.eps),
      attention_(w / "self_attn", c.attention, attention_norm_.fused().norm),
      gate_and_up_((w / "mlp").matrix({{"gate_proj", c.mlp_width}, {"up_proj", c.mlp_width}}, c.attention.width,
                                      mlp_norm_.fused().norm)),
      down_(down_projection(w, c, index), {.in = c.mlp_width, .out = c.attention.width}),
      attention_scale_(layer_scale(w / "self_attn_layer_scale", c)),
      mlp_scale_(layer_scale(w / "mlp_layer_scale", c)) {}

// Five operations, and on a GPU five kernels.
Tensor DecoderLayer::operator()(const Tensor& x, const Tensor& start, KeysAndValues& past) const {
  return feed_forward(add_branch(x, attention_scale_, [&](const Fusion& last) {
    return attention_(x, start, past, attention_norm_.fused(), last);
  }));
}

Tensor DecoderLayer::operator()(const Tensor& x, const Sequences& sequences, int layer) const {
  return feed_forward(add_branch(x, attention_scale_, [&](const Fusion& last) {
    return attention_(x, sequences, layer, attention_norm_.fused(), last);
  }));
}

Tensor DecoderLayer::feed_forward(const Tensor& x) const {
  Fusion swiglu = mlp_norm_.fused();
  swiglu.gated = true;
  return add_branch(x, mlp_scale_, [&](const Fusion& last) { return down_(linear(x, gate_and_up_, swiglu), last); });
}

Decoder::Decoder(const Weights& w, const DecoderConfig& c) {
  if (c.last_norm) norm_.emplace(w / "norm", c.attention.width, c.eps);
  for (int i = 0; i < c.layers; ++i) layers_.emplace_back(w / "layers" / i, c, i);
}

KvCache Decoder::make_cache(int capacity, int sequences) const {
  KvCache cache;
  for (const DecoderLayer& layer : layers_) cache.push_back(layer.make_past(capacity, sequences));
  return cache;
}

Tensor Decoder::operator()(const Tensor& x, const Tensor& start, KvCache& cache) const {
  Tensor h = x;
  for (std::size_t i = 0; i < layers_.size(); ++i) h = layers_[i](h, start, cache[i]);
  return h;
}

Tensor Decoder::operator()(const Tensor& x, const Sequences& sequences) const {
  Tensor h = x;
  for (int i = 0; i < std::ssize(layers_); ++i) h = layers_[i](h, sequences, i);
  return h;
}

}  // namespace kinevox
