#pragma once

#include "tensor/tensor.h"

namespace kinevox {

// A matrix in one of GGUF's quantised types, byte for byte as its file has it.
struct GgufMatrix {
  Tensor blocks;  // u8 [rows, blocks in a row, bytes in a block]. The last tells the type: see gguf_layout_of().
};

// Its values [rows, width] on `device`: exact in float32, or rounded from those to bf16. Blocks on a CUDA GPU are
// widened there, and all others by the CPU.
Tensor from_gguf(const GgufMatrix& matrix, DType dtype, Device device);

}  // namespace kinevox
