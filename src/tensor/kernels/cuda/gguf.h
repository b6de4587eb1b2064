#pragma once

#include <cstdint>

#include "base/gguf_types.h"
#include "tensor/kernels/cuda/kernels.h"

namespace kinevox::cuda {

// `count` blocks of a quantised type to bf16 or float32. `out` is 16-byte aligned.
struct GgufArgs {
  GgufType type;
  const std::uint8_t* blocks;
  std::int64_t count;
  bool bf16;
  void* out;
};

void widen_gguf(const GgufArgs& args, Stream stream);

}  // namespace kinevox::cuda
