#pragma once

#include <map>
#include <memory>
#include <string>

#include "weights/source.h"

namespace kinevox {

// Tensors that are at hand, as a source that errors call `file`.
std::shared_ptr<const WeightSource> in_memory(std::string file, std::map<std::string, Tensor> tensors);

}  // namespace kinevox
