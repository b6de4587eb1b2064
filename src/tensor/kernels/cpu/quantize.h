#pragma once

#include <span>

#include "tensor/kernels/cpu/panels.h"

namespace kinevox::cpu {

// Fills `packed` from the contiguous float32 or bf16 matrix `weights`. Each group's codes span its weights; or, given
// the `importance` of each input, whatever has the least weighted squared error among several fits.
void quantize(const void* weights, WeightFormat format, const PackedWeights& packed,
              std::span<const float> importance = {});

}  // namespace kinevox::cpu
