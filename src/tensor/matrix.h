// Products with weights: linear layers and convolutions. An engine lays a Matrix out once, as its kernels read it best.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "tensor/tensor.h"

namespace kinevox {

// A matrix [out, in] in MLX's affine format: each run of kGroupSize inputs is scale · code + bias.
struct Quantized {
  static constexpr int kGroupSize = 64;

  Tensor codes;   // u32 [out, in · bits / 32], the first code in the lowest bits.
  Tensor scales;  // bf16 [out, in / kGroupSize]
  Tensor biases;  // bf16, likewise.
  int bits = 0;   // 4 or 8.
};

// Rounds host `weight` [out, in] to the nearest codes. `in` is a multiple of the group size. Given the
// `importance` [in] of each input, it searches for the scales and biases with the least weighted squared error.
Quantized quantize(const Tensor& weight, int bits, std::span<const float> importance = {});
Tensor dequantize(const Quantized& weight);

// What a product does before and after the multiplication, in this order. An engine may do it all in one pass.
struct Fusion {
  Tensor norm;  // The input goes through rms_norm with this weight,
  float eps = 0;
  float input_slope = 1;  // then through a leaky ReLU of this slope.
  Tensor bias;            // Added to the product.
  bool gelu = false;      // Then gelu_tanh.
  bool gated = false;     // The result is silu(first half of the outputs) · second half.
  Tensor residual;        // Added last.
};

// How a convolution moves over time.
struct Window {
  int stride = 1;
  int dilation = 1;
  int pad_before = 0;  // Zeros.
  int pad_after = 0;
};

class Matrix {
 public:
  struct Impl;  // The engine's own.

  // From [out, in], or [out, taps, in] for a convolution, on the host or on `device`. bf16 stays bf16; other types
  // become float32.
  Matrix(const Tensor& weight, Device device);
  Matrix(const Quantized& weight, Device device);

  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

// x [time, in] to [time, out], in the type of x. On a CPU, a quantised matrix also rounds x to 8 bits, group by group.
Tensor linear(const Tensor& x, const Matrix& weight, const Fusion& fusion = {});

// x [time, in] to [(time + padding − dilation · (taps − 1) − 1) / stride + 1, out].
Tensor conv1d(const Tensor& x, const Matrix& weight, const Window& window, const Fusion& fusion = {});

}  // namespace kinevox
