#include "models/vits/text_encoder.h"

#include <cmath>

#include "models/vits/layers.h"

namespace kinevox::vits {

TextEncoder::TextEncoder(const Weights& w)
    : symbols_(axis_size(w / "emb", "weight", 0)),
      width_(axis_size(w / "emb", "weight", 1)),
      latent_(axis_size(w / "proj", "weight", 0) / 2),
      embedding_((w / "emb").tensor("weight", {symbols_, width_})),
      project_(w / "proj", {.in = width_, .out = 2 * latent_}) {
  const Weights encoder = w / "encoder";
  for (int i = 0, count = count_layers(encoder / "attn_layers", "conv_q"); i < count; ++i) {
    const Weights feed_forward = encoder / "ffn_layers" / i;
    const int inner = axis_size(feed_forward / "conv_1", "weight", 0);
    layers_.push_back({.attention = {encoder / "attn_layers" / i, width_},
                       .attention_norm = load_norm(encoder / "norm_layers_1" / i, width_),
                       .expand = load_conv(feed_forward / "conv_1", width_, inner),
                       .contract = load_conv(feed_forward / "conv_2", inner, width_),
                       .feed_forward_norm = load_norm(encoder / "norm_layers_2" / i, width_)});
  }
}

TextEncoder::Output TextEncoder::operator()(const Tensor& ids) const {
  Tensor x = take_rows(embedding_, ids) * std::sqrt(static_cast<float>(width_));
  for (const Layer& layer : layers_) {
    x = layer.attention_norm(layer.attention(x));
    x = layer.feed_forward_norm(layer.contract.centred(relu(layer.expand.centred(x)), {.residual = x}));
  }
  const Tensor statistics = project_(x);
  return {.hidden = x,
          .mean = slice(statistics, 1, 0, latent_),
          .log_deviation = slice(statistics, 1, latent_, 2 * latent_)};
}

}  // namespace kinevox::vits
