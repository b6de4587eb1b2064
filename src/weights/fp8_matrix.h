#pragma once

#include "tensor/fp8.h"
#include "weights/weights.h"

namespace kinevox {

// The `weight` [out, in] of a linear layer that has a `weight_scale`, on the device. The scale is one for each output,
// or as in Lightricks' files one for all. Their `input_scale` is not needed, since each token gets a scale of its own.
Fp8 fp8_matrix(const Weights& layer, std::int64_t out, std::int64_t in);

}  // namespace kinevox
