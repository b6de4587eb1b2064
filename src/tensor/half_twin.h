// What half.h comes to where no kernel serves it. For the engines.
#pragma once

#include "tensor/half.h"
#include "tensor/ops.h"

namespace kinevox {

inline Tensor plain_product(const Tensor& x, const Matrix& weight, const HalfFusion& fusion) {
  const Tensor y = linear(x, weight, {.bias = fusion.bias, .residual = fusion.residual});
  return fusion.gelu ? gelu(y) : y;
}

}  // namespace kinevox
