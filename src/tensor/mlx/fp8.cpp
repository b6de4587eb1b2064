// Apple's GPUs have no fp8 arithmetic, so all of this is composed.
#include "tensor/fp8.h"

#include <limits>

#include "tensor/mlx/bridge.h"
#include "tensor/ops.h"

namespace kinevox {

bool multiplies_fp8(Device /*device*/) { return false; }

Fp8 to_fp8(const Tensor& x) {
  const mx::array values = mx::astype(unwrap(x), mx::float32);
  const mx::array scales = mx::maximum(mx::max(mx::abs(values), 1, /*keepdims=*/true) / Fp8::kLargest,
                                       mx::array(std::numeric_limits<float>::min()));
  return {wrap(mx::to_fp8(values / scales), x.device()), wrap(mx::flatten(scales), x.device())};
}

Tensor from_fp8(const Fp8& x, DType dtype) {
  const mx::array values = mx::from_fp8(unwrap(x.codes), mx::float32) * mx::expand_dims(unwrap(x.scales), 1);
  return wrap(mx::astype(values, to_mlx(dtype)), x.codes.device());
}

Fp8 modulate_to_fp8(const Tensor& x, const Modulation& modulation, Norm norm, float eps) {
  return to_fp8(modulate(cast(x, DType::f32), modulation, norm, eps));
}

Fp8 gate_heads_to_fp8(const Tensor& x, const Tensor& logits) { return to_fp8(gate_heads(cast(x, DType::f32), logits)); }

Fp8 gelu_tanh_to_fp8(const Tensor& x) { return to_fp8(gelu_tanh(cast(x, DType::f32))); }

Tensor linear(const Fp8& x, const Fp8& weight, const Tensor& bias, DType dtype) {
  const Tensor y = matmul(from_fp8(x, DType::f32), transpose(from_fp8(weight, DType::f32), 0, 1));
  return cast(bias ? y + bias : y, dtype);
}

}  // namespace kinevox
