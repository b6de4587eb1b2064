#pragma once

#include <memory>
#include <string>

#include "weights/source.h"

namespace kinevox {

// `base`, with those tensors of `top` whose names start with `prefix` added or in the place of its own.
std::shared_ptr<const WeightSource> overlaid(std::shared_ptr<const WeightSource> base,
                                             std::shared_ptr<const WeightSource> top, std::string prefix = "");

}  // namespace kinevox
