#pragma once

#include <memory>

#include "weights/source.h"

namespace kinevox {

// Seeded bf16 weights made in memory, with the names, shapes and metadata of `layout`, whose own values are never read.
// They keep a signal at its size. They are for timing alone: tensors of one shape and kind share their values.
std::shared_ptr<const WeightSource> random_weights(std::shared_ptr<const WeightSource> layout);

}  // namespace kinevox
