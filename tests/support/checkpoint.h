#pragma once

#include <map>

#include "weights/in_memory.h"
#include "weights/weights.h"

namespace kinevox {

// Weights over host tensors, from a file called "checkpoint".
inline Weights weights_of(std::map<std::string, Tensor> tensors, Device device = kHost) {
  return {in_memory("checkpoint", std::move(tensors)), device};
}

}  // namespace kinevox
