// Products in 8-bit floating point, which NVIDIA's GPUs from Ada on do at twice the rate of bf16.
#pragma once

#include "tensor/transformer.h"

namespace kinevox {

// A matrix whose value is its code times its row's scale. Rows are tokens, or a weight's outputs.
struct Fp8 {
  static constexpr float kLargest = 448;

  Tensor codes;   // u8 [rows, width], each the bits of an E4M3 number.
  Tensor scales;  // Float32 [rows]
};

// Whether layers there round their inputs and multiply in fp8. Elsewhere they widen the weight for each product.
// libtorch's CPU does it as the GPU's twin, and gains nothing by it.
bool multiplies_fp8(Device device);

// Scales each row of x [rows, width] so that its largest magnitude is kLargest, and rounds to the nearest codes.
Fp8 to_fp8(const Tensor& x);
Tensor from_fp8(const Fp8& x, DType dtype);

// to_fp8() of an operation's float32 result, which is never written.
Fp8 modulate_to_fp8(const Tensor& x, const Modulation& modulation, Norm norm, float eps);
Fp8 gate_heads_to_fp8(const Tensor& x, const Tensor& logits);
Fp8 gelu_tanh_to_fp8(const Tensor& x);

// x [time, in] by `weight` [out, in] to [time, out] in `dtype`. `bias` may be absent.
Tensor linear(const Fp8& x, const Fp8& weight, const Tensor& bias, DType dtype);

}  // namespace kinevox
