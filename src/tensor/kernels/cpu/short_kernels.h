// The inner loops of shorts.h, compiled once for each instruction set that gains by them.
#pragma once

#include <cstdint>

#include "tensor/kernels/cpu/kernels.h"

namespace kinevox::cpu {

// out = (x · weights) · row scale · column scale + bias + residual, for some rows and some panels.
struct ShortBlock {
  const std::int16_t* x;  // [rows, 2 · pairs]
  const float* row_scales;
  int rows, pairs;
  const std::int16_t* weights;  // Of panel 0. A panel is [pairs][16][2].
  const float* column_scales;   // Filled up to a whole panel.
  int first_panel, end_panel;
  const float* bias;      // [columns], or null.
  const float* residual;  // Like `out`, or null.
  float* out;
  std::int64_t out_stride;
  int columns;
};

struct ShortKernels {
  void (*multiply)(const ShortBlock& block);
  // Rounds a row to `codes`, and gives the scale by which they stand for it.
  float (*round)(const float* x, int count, std::int16_t* codes);
  // The same for softmax(scale · x). It overwrites x.
  float (*round_softmax)(float* x, int count, float scale, std::int16_t* codes);
  void (*gelu)(float* x, int count);
};

extern const ShortKernels kShortAvx2, kShortAvx512;

}  // namespace kinevox::cpu
