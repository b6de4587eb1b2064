#pragma once

#include <cstdint>
#include <optional>

#include "hub/catalog.h"
#include "request/placement.h"

namespace kinevox {

// About the most of `device`'s memory that a worker takes to speak with a model whose files, codec included, hold
// `file_bytes`. On a GPU that counts the driver's own. It errs on the high side.
std::int64_t speech_memory_bytes(ModelKind kind, std::int64_t file_bytes, Device device,
                                 std::optional<Quantization> quantize);

}  // namespace kinevox
