#pragma once

#include <cstdint>

#include "tensor/kernels/cpu/kernels.h"
#include "tensor/kernels/cpu/panels.h"

namespace kinevox::cpu {

// A convolution over contiguous [time, channels]; a linear layer is the case of one tap. Pointers that are not needed
// are null. `Fusion` and `Window` explain the rest.
struct Product {
  const float* x;
  std::int64_t in_time;
  float* out;
  std::int64_t out_time;
  int stride = 1;
  int dilation = 1;
  int pad_before = 0;
  const float* norm = nullptr;
  float eps = 0;
  float input_slope = 1;
  const float* bias = nullptr;
  const float* residual = nullptr;
};

// On all threads.
void multiply(const Product& product, const Panels& weights, const Kernels& kernels);

// out = x · weight / √(mean(x²) + eps)
void rms_normalize(const float* x, const float* weight, float eps, int width, float* out);

}  // namespace kinevox::cpu
