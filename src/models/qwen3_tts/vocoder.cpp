#include "models/qwen3_tts/vocoder.h"
#include "base/divide_up.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kTaps = 7;

template <class Conv>
Tensor causal(const Conv& conv, const Tensor& x, ConvHistory& history) {
  return conv(history.extend(x, conv.reach()));
}

int block_count(const CodecDecoderConfig& c) { return static_cast<int>(c.vocoder_strides.size()); }

}  // namespace

// Both parameters are stored as logarithms.
SnakeBeta::SnakeBeta(const Weights& w, int channels)
    : frequency_(exp(w.tensor("alpha", {channels}))), gain_(reciprocal(exp(w.tensor("beta", {channels})) + 1e-9F)) {}

LatentUpsampler::LatentUpsampler(const Weights& w, int width, int stride)
    : up_(w / "0.conv", {.in = width, .out = width, .taps = stride, .stride = stride}),
      mix_(w / "1.dwconv.conv", width, kTaps),
      norm_(w / "1.norm", width, 1e-6F),
      widen_(w / "1.pwconv1", {.in = width, .out = 4 * width, .bias = true}),
      narrow_(w / "1.pwconv2", {.in = 4 * width, .out = width, .bias = true}),
      scale_(w.tensor("1.gamma", {width})),
      stride_(stride) {}

Tensor LatentUpsampler::operator()(const Tensor& x, ConvHistory& history) const {
  const Tensor h = up_(x);
  return h + scale_ * narrow_(gelu(widen_(norm_(causal(mix_, h, history)))));
}

int LatentUpsampler::inputs_behind(int outputs) const { return divide_up(outputs + mix_.reach(), stride_); }

ResidualUnit::ResidualUnit(const Weights& w, int channels, int dilation, bool half)
    : first_snake_(w / "act1", channels),
      second_snake_(w / "act2", channels),
      first_(w / "conv1.conv", {.in = channels, .out = channels, .taps = kTaps, .dilation = dilation, .half = half}),
      second_(w / "conv2.conv", {.in = channels, .out = channels, .half = half}) {}

Tensor ResidualUnit::operator()(const Tensor& x, ConvHistory& history) const {
  return second_(second_snake_(causal(first_, first_snake_(x), history)), {.residual = x});
}

VocoderBlock::VocoderBlock(const Weights& w, int channels, int stride, bool half)
    : snake_(w / 0, channels),
      up_(w / "1.conv", {.in = channels, .out = channels / 2, .taps = 2 * stride, .stride = stride, .half = half}),
      units_{ResidualUnit(w / 2, channels / 2, /*dilation=*/1, half),
             ResidualUnit(w / 3, channels / 2, /*dilation=*/3, half),
             ResidualUnit(w / 4, channels / 2, /*dilation=*/9, half)},
      stride_(stride) {}

Tensor VocoderBlock::operator()(const Tensor& x, State& state) const {
  Tensor h = causal(up_, snake_(x), state.up);
  for (std::size_t i = 0; i < units_.size(); ++i) h = units_[i](h, state.units[i]);
  return h;
}

int VocoderBlock::inputs_behind(int outputs) const {
  for (const ResidualUnit& unit : units_) outputs += unit.reach();
  return divide_up(outputs, stride_) + up_.reach();
}

Vocoder::Vocoder(const Weights& w, const CodecDecoderConfig& c)
    : first_(w / "decoder.0.conv", {.in = c.latent_width, .out = c.vocoder_width, .taps = kTaps, .half = c.half}),
      snake_(w / "decoder" / (block_count(c) + 1), c.vocoder_width >> block_count(c)),
      last_(w / "decoder" / (block_count(c) + 2) / "conv",
            {.in = c.vocoder_width >> block_count(c), .out = 1, .taps = kTaps}) {
  for (int i = 0; i < std::ssize(c.latent_strides); ++i) {
    upsamplers_.emplace_back(w / "upsample" / i, c.latent_width, c.latent_strides[i]);
  }
  for (int i = 0; i < block_count(c); ++i) {
    blocks_.emplace_back(w / "decoder" / (i + 1) / "block", c.vocoder_width >> i, c.vocoder_strides[i], c.half);
  }
}

Vocoder::State Vocoder::make_state() const {
  return {.upsamplers = std::vector<ConvHistory>(upsamplers_.size()),
          .blocks = std::vector<VocoderBlock::State>(blocks_.size())};
}

Tensor Vocoder::operator()(const Tensor& latents, State& state) const {
  Tensor h = latents;
  for (std::size_t i = 0; i < upsamplers_.size(); ++i) h = upsamplers_[i](h, state.upsamplers[i]);
  h = causal(first_, h, state.first);
  for (std::size_t i = 0; i < blocks_.size(); ++i) h = blocks_[i](h, state.blocks[i]);
  return minimum(maximum(causal(last_, snake_(h), state.last), -1), 1);
}

int Vocoder::reach() const {
  int steps = last_.reach();
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) steps = block->inputs_behind(steps);
  steps += first_.reach();
  for (auto stage = upsamplers_.rbegin(); stage != upsamplers_.rend(); ++stage) steps = stage->inputs_behind(steps);
  return steps;
}

}  // namespace kinevox::qwen3_tts
