// The kernels of short_kernels.h, under the rules of tiles.h. An Isa has Floats, Ints and kAccumulators as there, and
//
//   dot16(sum, a, b)    adds to each lane the products of its two 16-bit halves of a and of b
#pragma once

#include "tensor/kernels/cpu/lanes.h"
#include "tensor/kernels/cpu/short_kernels.h"

namespace kinevox::cpu {

template <class Isa>
class ShortTiles {
  using Floats = typename Isa::Floats;
  using Ints = typename Isa::Ints;
  static constexpr int kLanes = Lanes<Isa>::kCount;
  static constexpr int kVectors = kPanel / kLanes;  // In a panel.
  static constexpr int kReadAhead = 512;            // Codes.

  template <class T>
  static T load(const void* from) {
    return Lanes<Isa>::template load<T>(from);
  }

  template <int Rows, int Panels>
  static void tile(const ShortBlock& block, int row, int panel) {
    constexpr int kWidth = Panels * kVectors;
    const ShortBlock b = block;  // A copy, which the stores cannot alias.
    const std::int64_t row_stride = 2 * b.pairs;
    const std::int64_t panel_stride = row_stride * kPanel;
    const std::int16_t* w = b.weights + panel * panel_stride;
    const std::int16_t* x = b.x + row * row_stride;
    Ints sums[Rows][kWidth] = {};
    for (const std::int16_t* end = x + row_stride; x < end; x += 2, w += 2 * kPanel) {
      Ints weights[kWidth];
#pragma GCC unroll 16
      for (int v = 0; v < kWidth; ++v) {
        const std::int16_t* from = w + v / kVectors * panel_stride + v % kVectors * 2 * kLanes;
        if (Rows < kTileRows && v % kVectors == 0) __builtin_prefetch(from + kReadAhead);
        weights[v] = load<Ints>(from);
      }
#pragma GCC unroll 16
      for (int r = 0; r < Rows; ++r) {
        const Ints pair = Ints{} + load<int>(x + r * row_stride);
#pragma GCC unroll 16
        for (int v = 0; v < kWidth; ++v) sums[r][v] = Isa::dot16(sums[r][v], weights[v], pair);
      }
    }
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 16
      for (int v = 0; v < kWidth; ++v) {
        const int column = panel * kPanel + v * kLanes;
        const std::int64_t at = (row + r) * b.out_stride + column;
        const Floats sum = __builtin_convertvector(sums[r][v], Floats) * load<Floats>(b.column_scales + column) *
                           b.row_scales[row + r];
        Lanes<Isa>::store(block, b, at, column, sum);
      }
    }
  }

  // Covers the block's rows from `row` on with tiles of Rows, and what is left with a smaller one.
  template <int Rows, int Panels>
  static void cover_rows(const ShortBlock& b, int row, int panel) {
    for (; row + Rows <= b.rows; row += Rows) tile<Rows, Panels>(b, row, panel);
    if constexpr (Rows > 1) {
      if (row < b.rows) cover_rows<Rows - 1, Panels>(b, row, panel);
    }
  }

  static void multiply(const ShortBlock& b) {
    constexpr int kPanels = Isa::kAccumulators / (kTileRows * kVectors);
    int panel = b.first_panel;
    for (; panel + kPanels <= b.end_panel; panel += kPanels) cover_rows<kTileRows, kPanels>(b, 0, panel);
    for (; panel < b.end_panel; ++panel) cover_rows<kTileRows, 1>(b, 0, panel);
  }

  // The codes' length stays under √2³¹, rounding included. By Cauchy and Schwarz, a product of two rows then fits in 32
  // bits, however its partial sums wrap.
  static float gain(float largest, float squares, int count) {
    const float by_length = (46340 - __builtin_sqrtf(static_cast<float>(count)) / 2 - 8) / __builtin_sqrtf(squares);
    const float by_largest = 32767 / largest;
    return by_length < by_largest ? by_length : by_largest;
  }

  static std::int16_t nearest(float x) { return static_cast<std::int16_t>(__builtin_bit_cast(int, x + 0x1.8p23F)); }

  static float round(const float* x, int count, std::int16_t* codes) {
    float largest = 1e-15F;
    float squares = 0;
#pragma omp simd reduction(max : largest) reduction(+ : squares)
    for (int i = 0; i < count; ++i) {
      largest = __builtin_fabsf(x[i]) > largest ? __builtin_fabsf(x[i]) : largest;
      squares += x[i] * x[i];
    }
    const float times = gain(largest, squares, count);
#pragma omp simd
    for (int i = 0; i < count; ++i) codes[i] = nearest(x[i] * times);
    return 1 / times + squares * 0;  // NaN if any input is not finite, which rounding would otherwise hide.
  }

  // 2ˣ for x ≤ 0, to 3 parts in 10⁶: the exponent's bits, times Taylor's series for what is left.
  static float power_of_two(float x) {
    x = x < -100 ? -100 : x;
    const float shifted = x + 0x1.8p23F;
    const float f = x - (shifted - 0x1.8p23F);
    const float rest =
        1 + f * (0.69314718F + f * (0.24022651F + f * (0.05550411F + f * (0.00961813F + f * 0.00133336F))));
    return rest * __builtin_bit_cast(float, (__builtin_bit_cast(unsigned, shifted) + 127) << 23);
  }

  static constexpr float kLog2E = 1.44269504F;

  static float round_softmax(float* x, int count, float scale, std::int16_t* codes) {
    float largest = x[0];
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < count; ++i) largest = x[i] > largest ? x[i] : largest;
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < count; ++i) {
      x[i] = power_of_two((x[i] - largest) * (scale * kLog2E));
      squares += x[i] * x[i];
    }
    const float times = gain(1, squares, count);
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < count; ++i) {
      codes[i] = nearest(x[i] * times);
      total += x[i];
    }
    return 1 / (total * times);
  }

  // With erfc as in Abramowitz and Stegun, 7.1.26.
  static void gelu(float* x, int count) {
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      const float z = __builtin_fabsf(x[i]) * 0.70710678F;
      const float t = 1 / (1 + 0.3275911F * z);
      const float series =
          t * (0.25482959F + t * (-0.28449674F + t * (1.42141374F + t * (-1.45315203F + t * 1.06140543F))));
      const float tail = series * power_of_two(-z * z * kLog2E) / 2;
      x[i] *= x[i] > 0 ? 1 - tail : tail;
    }
  }

 public:
  static constexpr ShortKernels kKernels = {multiply, round, round_softmax, gelu};
};

}  // namespace kinevox::cpu
