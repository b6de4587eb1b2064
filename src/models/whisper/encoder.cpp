#include "models/whisper/encoder.h"

#include <numbers>

namespace kinevox::whisper {

Encoder::Layer::Layer(const Weights& w, const StackConfig& c)
    : norm(w / "self_attn_layer_norm", c.width, kEps),
      qkv(w / "self_attn", {"q_proj", "k_proj", "v_proj"}, c.width, c.width),
      out(w / "self_attn", {"out_proj"}, c.width, c.width),
      mlp(w, c),
      heads(c.heads) {}

Tensor Encoder::Layer::operator()(const Tensor& x) const {
  const std::int64_t width = x.size(1);
  const Tensor all = qkv(norm(x));
  const HalfMemory memory(part(all, 1, width), part(all, 2, width), heads);
  return mlp(out(memory(part(all, 0, width)), {.residual = x}));
}

Encoder::Encoder(const Weights& checkpoint, const WhisperConfig& c)
    : mel_({.sample_rate = kSampleRate,
            .bands = c.bands,
            .hop = kFrameSamples,
            .margin = 0,
            .window = kFrameSpan,
            .power = true,
            .least = 1e-10F},
           checkpoint.device()),
      first_(checkpoint / "model.encoder.conv1", {.in = c.bands, .out = c.encoder.width, .taps = 3}),
      second_(checkpoint / "model.encoder.conv2",
              {.in = c.encoder.width, .out = c.encoder.width, .taps = 3, .stride = kTickFrames}),
      positions_(
          checkpoint.tensor("model.encoder.embed_positions.weight", {kWindowFrames / kTickFrames, c.encoder.width})),
      norm_(checkpoint / "model.encoder.layer_norm", c.encoder.width, kEps) {
  for (int index = 0; index < c.encoder.layers; ++index) {
    layers_.emplace_back(checkpoint / "model.encoder.layers" / index, c.encoder);
  }
}

Tensor Encoder::spectrogram(std::span<const float> samples) const {
  return mel_(from_floats(samples, {std::ssize(samples), 1}, positions_.device())) * std::numbers::log10e_v<float>;
}

Tensor Encoder::operator()(const Tensor& features, const Heartbeat& heartbeat) const {
  Tensor x = gelu(second_.centred(gelu(first_.centred(features))));
  x = x + slice(positions_, 0, 0, x.size(0));
  for (const Layer& layer : layers_) {
    x = layer(x);
    heartbeat();
  }
  return norm_(x);
}

}  // namespace kinevox::whisper
