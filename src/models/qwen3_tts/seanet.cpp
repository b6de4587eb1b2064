#include "models/qwen3_tts/seanet.h"

#include <algorithm>

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kChunkHops = 50;  // Two seconds at a time. At once, the first layers take 6 MB a second, each.
constexpr int kLayersInStage = 3;

}  // namespace

SeanetStage::SeanetStage(const Weights& layers, int index, const CodecEncoderConfig& c, int channels, int stride)
    : narrow_(layers / index / "block.1.conv", {.in = channels, .out = channels / c.compress, .taps = c.residual_taps}),
      widen_(layers / index / "block.3.conv", {.in = channels / c.compress, .out = channels}),
      down_(layers / (index + 2) / "conv", {.in = channels, .out = 2 * channels, .taps = 2 * stride, .stride = stride}),
      stride_(stride) {}

Tensor SeanetStage::operator()(const Tensor& x, State& state) const {
  const Tensor narrow = narrow_(state.residual.extend(elu(x), narrow_.reach()));
  Tensor h = elu(widen_(elu(narrow), {.residual = x}));
  if (const std::int64_t rest = h.size(0) % stride_; rest != 0) h = pad(h, 0, 0, stride_ - rest);  // In the last chunk.
  return down_(state.down.extend(h, stride_));
}

Seanet::Seanet(const Weights& w, const CodecEncoderConfig& c)
    : first_(w / "layers.0.conv", {.in = 1, .out = c.filters, .taps = c.first_taps}),
      last_(w / "layers" / (2 + kLayersInStage * static_cast<int>(c.strides.size())) / "conv",
            {.in = c.filters << c.strides.size(), .out = c.attention.width, .taps = c.last_taps}) {
  for (int i = 0; i < std::ssize(c.strides); ++i) {
    stages_.emplace_back(w / "layers", 1 + kLayersInStage * i, c, c.filters << i, c.strides[i]);
    hop_ *= c.strides[i];
  }
}

Tensor Seanet::operator()(const Tensor& samples) const {
  ConvHistory first;
  ConvHistory last;
  std::vector<SeanetStage::State> states(stages_.size());
  std::vector<Tensor> chunks;
  const std::int64_t length = samples.size(0);
  for (std::int64_t start = 0; start < length; start += kChunkHops * hop_) {
    const Tensor chunk = slice(samples, 0, start, std::min(start + kChunkHops * hop_, length));
    Tensor h = first_(first.extend(chunk, first_.reach()));
    for (std::size_t i = 0; i < stages_.size(); ++i) h = stages_[i](h, states[i]);
    chunks.push_back(last_(last.extend(elu(h), last_.reach())));
  }
  return concat(chunks, 0);
}

}  // namespace kinevox::qwen3_tts
