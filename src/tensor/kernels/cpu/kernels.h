// The inner loops, compiled once for each instruction set and chosen at run time. They run on one thread and allocate
// nothing; product.h and attention.h share the work out. Nothing here depends on an engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tensor/kernels/format.h"

namespace kinevox::cpu {

inline constexpr int kPanel = 16;    // Outputs in a panel.
inline constexpr int kTileRows = 6;  // The most rows that a kernel holds in registers.

// One group of inputs in a quantised panel.
constexpr int group_bytes(int bits) { return kPanel * (kQuantizationGroup * bits / 8 + 2 * int{sizeof(Bf16)}); }

// To the nearest, for magnitudes under 2^22, in a form that vectorises on every instruction set.
inline int round_to_int(float x) { return __builtin_bit_cast(int, x + 0x1.8p23F) - 0x4B400000; }

// A group of activations, each scale · code.
struct ActivationGroup {
  std::int8_t codes[kQuantizationGroup];  // For 4-bit weights, each eight hold their even ones first.
  float scale;
  float sum;  // Of scale · code.
};

// Some rows of a product, for some of its panels.
struct Block {
  const void* x;            // Floats, or ActivationGroups for quantised weights.
  std::int64_t row_stride;  // In those, as is the next.
  std::int64_t tap_stride;
  int rows, taps, in;
  const std::byte* weights;  // Of panel 0.
  std::size_t panel_bytes;
  int first_panel, end_panel;
  const float* bias;      // [columns], or null.
  const float* residual;  // Like `out`, or null.
  float* out;             // [rows, columns]
  int columns;
};

struct Kernels {
  const char* name;
  void (*multiply)(const Block& block, WeightFormat format);
  // out[i] = rows[i] · vector, for `count` rows of `width`.
  void (*dot_rows)(const float* rows, int count, int width, const float* vector, float* out);
  // out = Σ weights[i] · rows[i]
  void (*mix_rows)(const float* rows, int count, int width, const float* weights, float* out);
  // out = x + gain · sin²(frequency · x), for `count` rows of `width`. The parameters are one row each.
  void (*snake_rows)(const float* x, int count, int width, const float* frequency, const float* gain, float* out);
};

extern const Kernels kPortable, kAvx2, kAvx512, kNeon, kNeonDot;

// Those that this processor can run, the fastest first.
std::vector<const Kernels*> supported_kernels();

// The fastest, or those that KINEVOX_CPU_KERNELS names. Null if that is not a supported one.
const Kernels* chosen_kernels();

}  // namespace kinevox::cpu
