#include "nn/decoder.h"

#include "tensor/ops.h"

namespace kinevox {
namespace {

Tensor layer_scale(const Weights& w, const DecoderConfig& c) {
  return c.layer_scales ? w.tensor("scale", {c.attention.width}) : Tensor();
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

DecoderLayer::DecoderLayer(const Weights& w, const DecoderConfig& c)
    : attention_norm_(w / "input_layernorm", c.attention.width, c.eps),
      mlp_norm_(w / "post_attention_layernorm", c.attention.width, c.eps),
      attention_(w / "self_attn", c.attention),
      gate_and_up_((w / "mlp").matrix({{"gate_proj", c.mlp_width}, {"up_proj", c.mlp_width}}, c.attention.width)),
      down_(w / "mlp" / "down_proj", {.in = c.mlp_width, .out = c.attention.width}),
      attention_scale_(layer_scale(w / "self_attn_layer_scale", c)),
      mlp_scale_(layer_scale(w / "mlp_layer_scale", c)) {}

// Five operations, and on a GPU five kernels.
Tensor DecoderLayer::operator()(const Tensor& x, const Tensor& start, KeysAndValues& past) const {
  const Tensor h = add_branch(x, attention_scale_, [&](const Fusion& last) {
    return attention_(x, start, past, attention_norm_.fused(), last);
  });
  Fusion swiglu = mlp_norm_.fused();
  swiglu.gated = true;
  return add_branch(h, mlp_scale_, [&](const Fusion& last) { return down_(linear(h, gate_and_up_, swiglu), last); });
}

Decoder::Decoder(const Weights& w, const DecoderConfig& c) {
  if (c.last_norm) norm_.emplace(w / "norm", c.attention.width, c.eps);
  for (int i = 0; i < c.layers; ++i) layers_.emplace_back(w / "layers" / i, c);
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

}  // namespace kinevox
