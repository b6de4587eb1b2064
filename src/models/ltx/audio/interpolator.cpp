#include "models/ltx/audio/interpolator.h"

#include <cmath>
#include <numbers>
#include <vector>

#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

// Output t · factor + phase is Σⱼ x[t − j] · filter[j · factor + phase]. So the phases, laid side by side, are the
// outputs of a depthwise convolution whose taps run from the oldest step: [factor · channels, steps].
Tensor phased_weight(const Tensor& filter, int factor, int channels) {
  const std::int64_t steps = (filter.size(0) + factor - 1) / factor;
  const Tensor phases = reshape(pad(filter, 0, 0, steps * factor - filter.size(0)), {steps, factor});
  return repeat(transpose(flip(phases, 0), 0, 1), 0, channels);
}

}  // namespace

Interpolator::Interpolator(const Tensor& filter, int factor, int channels)
    : weight_(phased_weight(filter * static_cast<float>(factor), factor, channels)),
      factor_(factor),
      delay_(static_cast<int>(filter.size(0) - 1) / 2) {}

Tensor Interpolator::operator()(const Tensor& x) const {
  const std::int64_t reach = weight_.size(1) - 1;
  const Tensor held = pad(x, 0, reach, reach, Padding::replicate);
  const Tensor phases = depthwise_conv1d(concat(std::vector(factor_, held), 1), weight_, /*bias=*/{}, /*dilation=*/1);
  return slice(reshape(phases, {-1, x.size(1)}), 0, delay_, delay_ + factor_ * x.size(0));
}

Tensor hann_sinc_filter(int factor, Device device) {
  constexpr double kCutoff = 0.99;
  constexpr double kCrossings = 6;
  const int half = static_cast<int>(std::ceil(kCrossings / kCutoff)) * factor;
  std::vector<float> taps;
  for (int i = -half; i <= half; ++i) {
    const double angle = std::numbers::pi * kCutoff * i / factor;
    const double sinc = i == 0 ? 1 : std::sin(angle) / angle;
    const double window = std::abs(angle) < std::numbers::pi * kCrossings ? (1 + std::cos(angle / kCrossings)) / 2 : 0;
    taps.push_back(static_cast<float>(sinc * window * kCutoff / factor));
  }
  return from_floats(taps, {2 * half + 1}, device);
}

}  // namespace kinevox::ltx
