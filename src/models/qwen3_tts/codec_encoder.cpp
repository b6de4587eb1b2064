#include "models/qwen3_tts/codec_encoder.h"

#include <array>

#include "models/qwen3_tts/codebook.h"

namespace kinevox::qwen3_tts {

MimiLayer::MimiLayer(const Weights& w, const CodecEncoderConfig& c)
    : attention_norm_(w / "input_layernorm", c.attention.width, c.eps),
      mlp_norm_(w / "post_attention_layernorm", c.attention.width, c.eps),
      attention_(w / "self_attn", c.attention),
      up_(w / "mlp.fc1", {.in = c.attention.width, .out = c.mlp_width}),
      down_(w / "mlp.fc2", {.in = c.mlp_width, .out = c.attention.width}),
      attention_scale_(w.tensor("self_attn_layer_scale.scale", {c.attention.width})),
      mlp_scale_(w.tensor("mlp_layer_scale.scale", {c.attention.width})) {}

Tensor MimiLayer::operator()(const Tensor& x) const {
  KeysAndValues past = attention_.make_past(static_cast<int>(x.size(0)));
  const Tensor h = x + attention_scale_ * attention_(attention_norm_(x), from_ints(std::array{0}, x.device()), past);
  return h + mlp_scale_ * down_(gelu(up_(mlp_norm_(h))));
}

ResidualQuantizer::ResidualQuantizer(const Weights& w, const CodecConfig& c, int codebooks)
    : projection_(w / "input_proj", {.in = c.encoder.attention.width, .out = c.encoder.code_width, .bias = false}) {
  for (int i = 0; i < codebooks; ++i) {
    codebooks_.push_back(
        load_codebook(w / "layers" / i / "codebook", "embed_sum", c.codebook_size, c.encoder.code_width));
  }
}

void ResidualQuantizer::encode(const Tensor& x, std::vector<Frame>& frames) const {
  Tensor residual = projection_(x);
  for (const Tensor& codebook : codebooks_) {
    // |r − e|² is least where |e|² − 2 r·e is.
    const Tensor entries = transpose(codebook, 0, 1);
    const Tensor nearest = argmin(sum(entries * entries, 0) - matmul(residual, entries) * 2);
    residual = residual - take_rows(codebook, nearest);
    const std::vector<int> codes = to_ints(nearest);
    for (std::size_t t = 0; t < frames.size(); ++t) frames[t].push_back(codes[t]);
  }
}

// The checkpoint has 32 codebooks, of which a frame uses only the first `groups`.
CodecEncoder::CodecEncoder(const Weights& checkpoint, const CodecConfig& c)
    : seanet_(checkpoint / "encoder.encoder", c.encoder),
      downsample_(
          checkpoint / "encoder.downsample.conv",
          {.in = c.encoder.attention.width, .out = c.encoder.attention.width, .taps = 4, .stride = 2, .bias = false}),
      semantic_(checkpoint / "encoder.quantizer.semantic_residual_vector_quantizer", c, 1),
      acoustic_(checkpoint / "encoder.quantizer.acoustic_residual_vector_quantizer", c, c.groups - 1) {
  for (int i = 0; i < c.encoder.layers; ++i) {
    layers_.emplace_back(checkpoint / "encoder.encoder_transformer.layers" / i, c.encoder);
  }
}

Tensor CodecEncoder::latents(const Tensor& samples) const {
  Tensor h = seanet_(samples);
  for (const MimiLayer& layer : layers_) h = layer(h);
  return downsample_(pad(h, 0, 2, h.size(0) % 2, Padding::replicate));
}

std::vector<Frame> CodecEncoder::operator()(const Tensor& samples) const {
  const Tensor x = latents(samples);
  std::vector<Frame> frames(x.size(0));
  semantic_.encode(x, frames);
  acoustic_.encode(x, frames);  // From the latents again, not from what the first code left over.
  return frames;
}

}  // namespace kinevox::qwen3_tts
