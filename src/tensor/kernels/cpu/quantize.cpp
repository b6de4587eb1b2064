#include "tensor/kernels/cpu/quantize.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cmath>

#include "tensor/kernels/cpu/kernels.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

constexpr std::int64_t kGroupsInShare = 1024;

using Group = std::array<float, kQuantizationGroup>;

float widen(float value) { return value; }
float widen(Bf16 value) { return std::bit_cast<float>(std::uint32_t{value} << 16); }

// To bf16, away from zero if `grow` and toward it otherwise.
Bf16 narrow(float value, bool grow) { return (std::bit_cast<std::uint32_t>(value) + (grow ? 0xFFFF : 0)) >> 16; }
Bf16 nearest(float value) { return (std::bit_cast<std::uint32_t>(value) + 0x8000) >> 16; }

// The values scale · code + bias, for codes from 0 to `largest`.
struct Grid {
  Bf16 scale, bias;
  float largest;

  float inverse() const { return widen(scale) > 1e-37F ? 1 / widen(scale) : 0; }
  int code(float value, float inverse) const {
    const float place = (value - widen(bias)) * inverse;
    return round_to_int(place > 0 ? (place < largest ? place : largest) : 0);
  }
};

// Both are rounded outward, so their own rounding adds no error and no weight is clipped. A weight that is not finite
// must not vanish into a code.
Grid spanning(const Group& values, float largest) {
  float low = INFINITY;
  float high = -INFINITY;
  float total = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : total)
  for (int i = 0; i < kQuantizationGroup; ++i) {
    low = values[i] < low ? values[i] : low;
    high = values[i] > high ? values[i] : high;
    total += values[i];
  }
  const Bf16 bias = narrow(std::isfinite(total) ? low : NAN, /*grow=*/low < 0);
  return {narrow((high - widen(bias)) / largest, /*grow=*/true), bias, largest};
}

struct Trial {
  float error;  // Of the grid that was tried.
  Grid better;  // The least-squares line through the codes that it gave.
};

Trial try_grid(const Grid& grid, const Group& values, const float* importance) {
  const float inverse = grid.inverse();
  const float scale = widen(grid.scale);
  const float bias = widen(grid.bias);
  float n = 0, q = 0, qq = 0, r = 0, qr = 0, rr = 0;  // Weighted sums of codes, residuals and their products.
#pragma omp simd reduction(+ : n, q, qq, r, qr, rr)
  for (int i = 0; i < kQuantizationGroup; ++i) {
    const auto code = static_cast<float>(grid.code(values[i], inverse));
    const float residual = values[i] - (scale * code + bias);
    n += importance[i];
    q += importance[i] * code;
    qq += importance[i] * code * code;
    r += importance[i] * residual;
    qr += importance[i] * residual * code;
    rr += importance[i] * residual * residual;
  }
  const float spread = n * qq - q * q;
  if (!(spread > 0)) return {rr, grid};
  const float step = (n * qr - q * r) / spread;
  return {rr, {nearest(scale + step), nearest(bias + (r - step * q) / n), grid.largest}};
}

// Clipping a group's extremes makes the steps finer for the rest. Never worse than `widest`.
Grid searched(const Grid& widest, const Group& values, const float* importance) {
  constexpr float kClipped[][2] = {{0, 0}, {0.5F, 0}, {0, 0.5F}, {0.5F, 0.5F}, {1, 1}};  // Steps, below and above.
  constexpr int kRounds = 3;
  Grid best = widest;
  float least = INFINITY;
  for (const auto& [below, above] : kClipped) {
    const float scale = widen(widest.scale) * (widest.largest / (widest.largest + below + above));
    Grid grid{nearest(scale), nearest(widen(widest.bias) + below * scale), widest.largest};
    for (int round = 0; round < kRounds; ++round) {
      const Trial trial = try_grid(grid, values, importance);
      if (trial.error < least) least = trial.error, best = grid;
      grid = trial.better;
    }
  }
  return best;
}

template <int Bits, class Value>
void quantize_group(const Value* weights, std::int64_t group, const PackedWeights& to,
                    std::span<const float> importance) {
  Group values;
  for (int i = 0; i < kQuantizationGroup; ++i) values[i] = widen(weights[group * kQuantizationGroup + i]);
  Grid grid = spanning(values, (1 << Bits) - 1);
  if (!importance.empty()) grid = searched(grid, values, &importance[group * kQuantizationGroup % to.in]);
  to.scales[group] = grid.scale;
  to.biases[group] = grid.bias;

  const float inverse = grid.inverse();
  std::uint8_t codes[kQuantizationGroup];
  for (int i = 0; i < kQuantizationGroup; ++i) codes[i] = grid.code(values[i], inverse);
  auto* bytes = reinterpret_cast<std::uint8_t*>(to.codes) + group * (kQuantizationGroup * Bits / 8);
  for (int i = 0; i < kQuantizationGroup * Bits / 8; ++i) {
    bytes[i] = Bits == 8 ? codes[i] : codes[2 * i] | codes[2 * i + 1] << 4;
  }
}

template <class Value>
void quantize_all(const Value* weights, const PackedWeights& to, std::span<const float> importance) {
  const std::int64_t groups = std::int64_t{to.out} * to.in / kQuantizationGroup;
  parallel_for((groups + kGroupsInShare - 1) / kGroupsInShare, /*worth_threads=*/true, [&](std::int64_t share) {
    for (std::int64_t group = share * kGroupsInShare; group < std::min(groups, (share + 1) * kGroupsInShare); ++group) {
      if (to.format == WeightFormat::q8) {
        quantize_group<8>(weights, group, to, importance);
      } else {
        quantize_group<4>(weights, group, to, importance);
      }
    }
  });
}

}  // namespace

void quantize(const void* weights, WeightFormat format, const PackedWeights& packed,
              std::span<const float> importance) {
  assert(importance.empty() || std::ssize(importance) == packed.in);
  if (format == WeightFormat::bf16) {
    quantize_all(static_cast<const Bf16*>(weights), packed, importance);
  } else {
    quantize_all(static_cast<const float*>(weights), packed, importance);
  }
}

}  // namespace kinevox::cpu
