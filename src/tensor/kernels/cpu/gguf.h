#pragma once

#include <cstdint>

#include "base/gguf_types.h"

namespace kinevox::cpu {

// `count` blocks of a quantised type to float32, or to bf16.
void widen_gguf(GgufType type, const void* blocks, std::int64_t count, bool bf16, void* out);

}  // namespace kinevox::cpu
