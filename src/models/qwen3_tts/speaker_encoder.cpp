#include "models/qwen3_tts/speaker_encoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/qwen3_tts/codec_config.h"
#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

ConvSpec conv_spec(int in, const SpeakerEncoderConfig::Layer& layer) {
  return {.in = in, .out = layer.channels, .taps = layer.taps, .dilation = layer.dilation};
}

// The mean and the deviation over time, side by side. `shares` sums to 1 over time.
template <class Shares>
Tensor statistics(const Tensor& x, const Shares& shares) {
  const Tensor centre = sum(x * shares, 0);
  const Tensor offsets = x - centre;
  return concat({centre, sqrt(maximum(sum(offsets * offsets * shares, 0), 1e-12F))}, 1);
}

}  // namespace

Tensor TimeDelay::operator()(const Tensor& x) const {
  const int reach = conv_.reach();
  return relu(conv_(reach == 0 ? x : pad(x, 0, reach / 2, reach - reach / 2, Padding::reflect)));
}

SeRes2NetBlock::SeRes2NetBlock(const Weights& w, const SpeakerEncoderConfig& c,
                               const SpeakerEncoderConfig::Layer& layer)
    : in_(w / "tdnn1", {.in = layer.channels, .out = layer.channels}),
      out_(w / "tdnn2", {.in = layer.channels, .out = layer.channels}),
      squeeze_(w / "se_block.conv1", {.in = layer.channels, .out = c.se_channels}),
      excite_(w / "se_block.conv2", {.in = c.se_channels, .out = layer.channels}) {
  const int part = layer.channels / c.res2net_scale;
  for (int i = 0; i < c.res2net_scale - 1; ++i) {
    scales_.emplace_back(w / "res2net_block.blocks" / i, conv_spec(part, {part, layer.taps, layer.dilation}));
  }
}

Tensor SeRes2NetBlock::operator()(const Tensor& x) const {
  // The channels are cut into parts. The first passes as it is, and from the third each also takes the result before.
  const Tensor h = in_(x);
  const std::int64_t width = h.size(1) / (std::ssize(scales_) + 1);
  std::vector<Tensor> parts = {slice(h, 1, 0, width)};
  for (int i = 1; i <= std::ssize(scales_); ++i) {
    const Tensor part = slice(h, 1, i * width, (i + 1) * width);
    parts.push_back(scales_[i - 1](i == 1 ? part : part + parts.back()));
  }
  const Tensor y = out_(concat(parts, 1));
  return x + y * sigmoid(excite_(relu(squeeze_(mean(y, 0)))));
}

AttentivePooling::AttentivePooling(const Weights& w, int channels, int attention_channels)
    : hidden_(w / "tdnn", {.in = 3 * channels, .out = attention_channels}),
      scores_(w / "conv", {.in = attention_channels, .out = channels}) {}

Tensor AttentivePooling::operator()(const Tensor& x) const {
  const std::int64_t time = x.size(0);
  const Tensor overall = pad(statistics(x, 1.0F / static_cast<float>(time)), 0, 0, time - 1, Padding::replicate);
  return statistics(x, softmax(scores_(tanh(hidden_(concat({x, overall}, 1)))), 0));
}

SpeakerEncoder::SpeakerEncoder(const Weights& checkpoint, const SpeakerEncoderConfig& c)
    : mel_(kSpeakerMel, checkpoint.device()),
      first_(checkpoint / "speaker_encoder.blocks.0", conv_spec(kSpeakerMel.bands, c.layers.front())),
      gather_(checkpoint / "speaker_encoder.mfa", conv_spec(c.layers.back().channels, c.layers.back())),
      pooling_(checkpoint / "speaker_encoder.asp", c.layers.back().channels, c.attention_channels),
      out_(checkpoint / "speaker_encoder.fc", {.in = 2 * c.layers.back().channels, .out = c.width}) {
  for (int i = 1; i + 1 < std::ssize(c.layers); ++i) {
    blocks_.emplace_back(checkpoint / "speaker_encoder.blocks" / i, c, c.layers[i]);
  }
  for (const SpeakerEncoderConfig::Layer& layer : c.layers) {  // A reflection is shorter than what it reflects.
    min_hops_ = std::max(min_hops_, (layer.dilation * (layer.taps - 1) + 1) / 2 + 1);
  }
}

Tensor SpeakerEncoder::operator()(const Tensor& samples) const {
  if (samples.size(0) / kSpeakerMel.hop < min_hops_) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "ref_audio",
                 .cause = fmt::format("The recording lasts {} ms, too short to take a voice from.",
                                      samples.size(0) * 1000 / kSampleRate),
                 .remedy = "Use a few seconds of speech."});
  }
  Tensor h = first_(mel_(samples));
  std::vector<Tensor> depths;
  for (const SeRes2NetBlock& block : blocks_) {
    h = block(h);
    depths.push_back(h);
  }
  return out_(pooling_(gather_(concat(depths, 1))));
}

}  // namespace kinevox::qwen3_tts
