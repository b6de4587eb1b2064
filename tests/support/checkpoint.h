#pragma once

#include <map>

#include "weights/weights.h"

namespace kinevox {

// Weights over host tensors, from a file called "checkpoint".
inline Weights weights_of(std::map<std::string, Tensor> tensors, Device device = kHost) {
  struct InMemory : WeightSource {
    std::map<std::string, Tensor> tensors;

    std::string file() const override { return "checkpoint"; }
    std::vector<std::string> names() const override {
      std::vector<std::string> names;
      for (const auto& entry : tensors) names.push_back(entry.first);
      return names;
    }
    std::optional<Shape> shape(const std::string& name) const override {
      return tensors.contains(name) ? std::optional(tensors.at(name).shape()) : std::nullopt;
    }
    Tensor read(const std::string& name) const override { return tensors.at(name); }
  };
  auto source = std::make_shared<InMemory>();
  source->tensors = std::move(tensors);
  return {source, device};
}

}  // namespace kinevox
