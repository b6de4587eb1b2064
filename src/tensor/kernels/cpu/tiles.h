// The kernels, written once over the compiler's vector types. Each instruction set's file instantiates them with an
// Isa:
//
//   Floats, Ints                    vectors of the same size
//   kAccumulators                   how many vectors a tile may keep in registers
//   widen(const Bf16*)              a vector of bf16 as Floats
//   dot8(sum, codes, x)             adds to each lane its four (code − kCodeOffset) times the four signed bytes of x
//   dot4(sum, even, odd, x, y)      the same without an offset, for codes under 16: even with x, and odd with y
//
// Those files are compiled with flags that the processor may lack. So they must call no inline function that another
// file could share, which rules out most of the standard library.
#pragma once

#include "tensor/kernels/cpu/kernels.h"
#include "tensor/kernels/cpu/lanes.h"

namespace kinevox::cpu {

template <class Isa>
class Tiles {
  using Floats = typename Isa::Floats;
  using Ints = typename Isa::Ints;
  static constexpr int kLanes = Lanes<Isa>::kCount;
  static constexpr int kVectors = kPanel / kLanes;  // In a panel.
  static constexpr int kCacheLine = 64;
  static constexpr int kReadAhead = 2048;  // Bytes. Hardware prefetchers tend to stop at each 4 KiB boundary.

  template <class T>
  static T load(const void* from) {
    return Lanes<Isa>::template load<T>(from);
  }
  static void read_ahead(const void* from, int bytes) { __builtin_prefetch(static_cast<const char*>(from) + bytes); }
  static void read_far_ahead(const std::byte* from) { __builtin_prefetch(from + 2 * kReadAhead, 0, /*into L2*/ 2); }
  static Floats load_weights(const float* from) { return load<Floats>(from); }
  static Floats load_weights(const Bf16* from) { return Isa::widen(from); }

  template <int Rows, int Vectors>
  [[gnu::always_inline]] static void store(const Block& block, int row, int panel,
                                           const Floats (&sums)[Rows][Vectors]) {
    const Block b = block;  // A copy, which the stores cannot alias.
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 16
      for (int v = 0; v < Vectors; ++v) {
        const int column = panel * kPanel + v * kLanes;
        const std::int64_t at = std::int64_t{row + r} * b.columns + column;
        Lanes<Isa>::store(block, b, at, column, sums[r][v]);
      }
    }
  }

  // Every output is summed in the same order whatever the tile, so a result does not depend on how rows are batched.
  template <class Weight, int Panels>
  struct Dense {
    template <int Rows>
    static void tile(const Block& b, int row, int panel) {
      constexpr int kWidth = Panels * kVectors;
      const std::int64_t panel_stride = b.panel_bytes / sizeof(Weight);
      const Weight* w = reinterpret_cast<const Weight*>(b.weights) + panel * panel_stride;
      Floats sums[Rows][kWidth] = {};
      for (int tap = 0; tap < b.taps; ++tap) {
        const float* x = static_cast<const float*>(b.x) + row * b.row_stride + tap * b.tap_stride;
        for (const float* end = x + b.in; x < end; ++x, w += kPanel) {
          Floats weights[kWidth];
#pragma GCC unroll 16
          for (int v = 0; v < kWidth; ++v) {
            const Weight* from = w + v / kVectors * panel_stride + v % kVectors * kLanes;
            if (v % kVectors == 0) read_ahead(from, kReadAhead / Panels);
            weights[v] = load_weights(from);
          }
#pragma GCC unroll 16
          for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 16
            for (int v = 0; v < kWidth; ++v) sums[r][v] += weights[v] * x[r * b.row_stride];
          }
        }
      }
      store(b, row, panel, sums);
    }
  };

  // Σ (scale · code + bias) · x = scale · Σ code · x + bias · Σ x, and the first sum is exact in integers.
  template <int Bits>
  struct Packed {
    template <int Rows>
    static void tile(const Block& b, int row, int panel) {
      constexpr int kWords = kQuantizationGroup * Bits / 32;
      constexpr int kGroupBytes = group_bytes(Bits);
      const std::byte* w = b.weights + panel * b.panel_bytes;
      const ActivationGroup* x = static_cast<const ActivationGroup*>(b.x) + row * b.row_stride;
      Floats sums[Rows][kVectors] = {};
      for (const auto* end = x + b.in / kQuantizationGroup; x < end; ++x, w += kGroupBytes) {
        // Two lines a group start the hardware's prefetcher on each page. Asking for every line only gets in its way,
        // unless there are more rows: then the loads come too far apart for it to run ahead.
        if constexpr (Rows == 1) read_far_ahead(w), read_far_ahead(w + kCacheLine);
        Ints dots[Rows][kVectors] = {};
#pragma GCC unroll 4
        for (int word = 0; word < kWords; ++word) {
          if constexpr (Rows > 1) read_far_ahead(w + word * kCacheLine);
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) {
            const Ints codes = load<Ints>(w + (word * kVectors + v) * sizeof(Ints));
#pragma GCC unroll 8
            for (int r = 0; r < Rows; ++r) {
              const std::int8_t* inputs = x[r * b.row_stride].codes + word * (32 / Bits);
              if constexpr (Bits == 8) {
                dots[r][v] = Isa::dot8(dots[r][v], codes, Ints{} + load<int>(inputs));
              } else {
                dots[r][v] = Isa::dot4(dots[r][v], codes & 0x0F0F0F0F, (codes >> 4) & 0x0F0F0F0F,
                                       Ints{} + load<int>(inputs), Ints{} + load<int>(inputs + 4));
              }
            }
          }
        }
        const Bf16* affine = reinterpret_cast<const Bf16*>(w) + kWords * kPanel * 2;
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          const Floats scale = Isa::widen(affine + v * kLanes);
          Floats bias = Isa::widen(affine + kPanel + v * kLanes);
          if constexpr (Bits == 8 && Isa::kCodeOffset != 0) bias += scale * float{Isa::kCodeOffset};
#pragma GCC unroll 8
          for (int r = 0; r < Rows; ++r) {
            const ActivationGroup& group = x[r * b.row_stride];
            sums[r][v] += __builtin_convertvector(dots[r][v], Floats) * (scale * group.scale) + bias * group.sum;
          }
        }
      }
      store(b, row, panel, sums);
    }
  };

  // Covers the block's rows from `row` on with tiles of Rows, and what is left with a smaller one.
  template <class Kind, int Rows>
  static void cover_rows(const Block& b, int row, int panel) {
    for (; row + Rows <= b.rows; row += Rows) Kind::template tile<Rows>(b, row, panel);
    if constexpr (Rows > 1) {
      if (row < b.rows) cover_rows<Kind, Rows - 1>(b, row, panel);
    }
  }

  // Likewise for its panels.
  template <class Weight, int Rows, int Panels>
  static void cover_panels(const Block& b, int panel) {
    for (; panel + Panels <= b.end_panel; panel += Panels) cover_rows<Dense<Weight, Panels>, Rows>(b, 0, panel);
    if constexpr (Panels > 1) cover_panels<Weight, Rows, Panels / 2>(b, panel);
  }

  static constexpr int clamp(int value, int most) { return value < 1 ? 1 : (value > most ? most : value); }

  template <class Weight>
  static void dense(const Block& b) {
    // One or two rows need several panels, or each step would wait for the sum before it.
    if (b.rows == 1) return cover_panels<Weight, 1, clamp(8 / kVectors, 4)>(b, b.first_panel);
    if (b.rows == 2) return cover_panels<Weight, 2, clamp(4 / kVectors, 4)>(b, b.first_panel);
    cover_panels<Weight, kTileRows, clamp(Isa::kAccumulators / (kTileRows * kVectors), 4)>(b, b.first_panel);
  }

  template <int Bits>
  static void packed(const Block& b) {
    constexpr int kRows = clamp(Isa::kAccumulators / (3 * kVectors), kTileRows);
    for (int panel = b.first_panel; panel < b.end_panel; ++panel) cover_rows<Packed<Bits>, kRows>(b, 0, panel);
  }

  static void multiply(const Block& block, WeightFormat format) {
    switch (format) {
      case WeightFormat::f32:
        return dense<float>(block);
      case WeightFormat::bf16:
        return dense<Bf16>(block);
      case WeightFormat::q8:
        return packed<8>(block);
      case WeightFormat::q4:
        return packed<4>(block);
    }
  }

  static void dot_rows(const float* rows, int count, int width, const float* vector, float* out) {
    for (int row = 0; row < count; ++row, rows += width) {
      Floats sums = {};
      int i = 0;
      for (; i + kLanes <= width; i += kLanes) {
        read_ahead(rows + i, kReadAhead);
        sums += load<Floats>(rows + i) * load<Floats>(vector + i);
      }
      float sum = 0;
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) sum += sums[lane];
      for (; i < width; ++i) sum += rows[i] * vector[i];
      out[row] = sum;
    }
  }

  static void mix_rows(const float* rows, int count, int width, const float* weights, float* out) {
    __builtin_memset(out, 0, width * sizeof(float));
    for (int row = 0; row < count; ++row, rows += width) {
      int i = 0;
      for (; i + kLanes <= width; i += kLanes) {
        read_ahead(rows + i, kReadAhead);
        const Floats sum = load<Floats>(out + i) + load<Floats>(rows + i) * weights[row];
        __builtin_memcpy(out + i, &sum, sizeof(sum));
      }
      for (; i < width; ++i) out[i] += rows[i] * weights[row];
    }
  }

  // ±sin(x), to 1e-7: whole half turns are taken off, with π in three parts, and Taylor's series does the rest.
  static float sine_but_for_sign(float x) {
    const float turns = (x * 0.318309886F + 0x1.8p23F) - 0x1.8p23F;
    float r = ((x - turns * 3.140625F) - turns * 9.67502593994140625e-4F) - turns * 1.509957990978376432e-7F;
    r = __builtin_fabsf(r) > 1.6F ? 1.6F : r;  // Only where floats lie further apart than a turn.
    const float s = r * r;
    const float series =
        -1.0F / 6 + s * (1.0F / 120 + s * (-1.0F / 5040 + s * (1.0F / 362880 - s * (1.0F / 39916800))));
    return r + r * s * series;
  }

  static void snake_rows(const float* x, int count, int width, const float* frequency, const float* gain, float* out) {
    for (int row = 0; row < count; ++row, x += width, out += width) {
#pragma omp simd
      for (int i = 0; i < width; ++i) {
        const float wave = sine_but_for_sign(x[i] * frequency[i]);
        out[i] = x[i] + wave * wave * gain[i];
      }
    }
  }

 public:
  static constexpr Kernels named(const char* name) { return {name, multiply, dot_rows, mix_rows, snake_rows}; }
};

}  // namespace kinevox::cpu
