// Each operation beside its definition in scalar code. On a GPU the channels choose between a kernel and its twin.
#include "tensor/volume.h"

#include <algorithm>
#include <cmath>

#include "support/formula.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

constexpr float kVolumeEps = 0.25;  // Large enough to matter.

Tensor drawn(const Shape& shape, std::uint64_t seed, const Setting& setting) {
  return cast(random_tensor(shape, seed, setting.device) + 0.5F, setting.dtype);
}

TEST(Conv3d, StridesPadsAndAddsBiasAndResidual) {
  const Shape size = {4, 5, 6};
  const Sweep sweep{.stride = {1, 2, 1}, .padding = {0, 1, 1}};
  for (const Setting& setting : settings()) {
    for (const int out : {3, 16}) {
      const Tensor input = drawn({4, 5, 6, 8}, 1, setting);
      const Tensor taps = drawn({out, 8, 2, 3, 3}, 2, {kHost, setting.dtype});
      const Tensor offsets = drawn({out}, 3, {kHost, setting.dtype}) * 4;
      const Tensor skipped = drawn({3, 3, 6, out}, 4, setting) * 4;
      const Values x(input);
      const Values weight(taps);
      const Values bias(offsets);
      const Values residual(skipped);
      const Tensor y = conv3d(input, Filter(taps, offsets, setting.dtype, setting.device), sweep, skipped);
      EXPECT_TRUE(follows(y, skipped.shape(), setting, [&](const Shape& at) {
        double sum = bias(at[3]) + residual.at(at);
        for (int tap = 0; tap < 18; ++tap) {
          const auto row = 2 * at[1] - 1 + tap / 3 % 3;
          const auto column = at[2] - 1 + tap % 3;
          if (row < 0 || row >= size[1] || column < 0 || column >= size[2]) continue;
          for (int c = 0; c < 8; ++c)
            sum += x(at[0] + tap / 9, row, column, c) * weight(at[3], c, tap / 9, tap / 3 % 3, tap % 3);
        }
        return sum;
      }));
    }
  }
}

// At this size an engine may choose a faster algorithm that rounds more.
TEST(Conv3d, KeepsItsPrecisionInBf16AtARealWidth) {
  for (const Device device : available_devices()) {
    const Tensor x = cast(random_tensor({1, 64, 64, 128}, 1, device), DType::bf16);
    const Tensor taps = cast(random_tensor({128, 128, 1, 3, 3}, 2), DType::bf16);
    const auto in = [&](DType dtype) {
      return conv3d(cast(x, dtype), Filter(taps, {}, dtype, device), {.padding = {0, 1, 1}});
    };
    EXPECT_TRUE(is_close(in(DType::bf16), in(DType::f32), 8e-3)) << to_string(device);
  }
}

TEST(Conv3d, TreatsEachFrameAloneWithAFlatFilter) {
  for (const Setting& setting : settings()) {
    const Tensor input = drawn({2, 3, 2, 1}, 1, setting);
    const Tensor taps = drawn({8, 1, 2, 1}, 2, {kHost, setting.dtype});
    const Values x(input);
    const Values weight(taps);
    const Tensor y = conv3d(input, Filter(taps, {}, setting.dtype, setting.device), {});
    EXPECT_TRUE(follows(y, {2, 2, 2, 8}, setting, [&](const Shape& at) {
      return x(at[0], at[1], at[2], 0) * weight(at[3], 0, 0, 0) +
             x(at[0], at[1] + 1, at[2], 0) * weight(at[3], 0, 1, 0);
    }));
  }
}

TEST(PixelNormSilu, NormalisesEachPixelAndRepeatsTheEndFrames) {
  for (const Setting& setting : settings()) {
    for (const int channels : {6, 8, 136}) {
      const Tensor input = drawn({3, 1, 5, channels}, 1, setting);
      const Values x(input);
      EXPECT_TRUE(follows(pixel_norm_silu(input, kVolumeEps, 2, 1), {6, 1, 5, channels}, setting, [&](const Shape& at) {
        const auto frame = std::clamp<std::int64_t>(at[0] - 2, 0, 2);
        double power = 0;
        for (int c = 0; c < channels; ++c) power += std::pow(x(frame, 0, at[2], c), 2) / channels;
        const double normed = x(frame, 0, at[2], at[3]) / std::sqrt(power + kVolumeEps);
        return normed / (1 + std::exp(-normed));
      }));
    }
  }
}

TEST(GroupNorm, NormalisesEachGroupOverAllFramesAndPixels) {
  for (const Setting& setting : settings()) {
    const Tensor input = drawn({2, 1, 2, 6}, 1, setting);
    const Tensor gains = drawn({6}, 2, setting);
    const Tensor offsets = drawn({6}, 3, setting);
    const Values x(input);
    const Values weight(gains);
    const Values bias(offsets);
    EXPECT_TRUE(follows(group_norm(input, 2, gains, offsets, kVolumeEps), input.shape(), setting, [&](const Shape& at) {
      double mean = 0;
      double power = 0;
      for (int i = 0; i < 12; ++i) {
        const double value = x(i / 6, 0, i / 3 % 2, at[3] / 3 * 3 + i % 3);
        mean += value / 12;
        power += value * value / 12;
      }
      return (x.at(at) - mean) / std::sqrt(power - mean * mean + kVolumeEps) * weight(at[3]) + bias(at[3]);
    }));
  }
}

}  // namespace
}  // namespace kinevox
