#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace kinevox {

// A file of named tensors.
class WeightSource {
 public:
  virtual ~WeightSource() = default;

  // What errors call it.
  virtual std::string file() const = 0;

  virtual std::vector<std::string> names() const = 0;
  virtual std::optional<Shape> shape(const std::string& name) const = 0;

  // A tensor that is in names(), as stored. It is on the host, unless the source holds it on the device already.
  virtual Tensor read(const std::string& name) const = 0;

  // An entry of the file's own notes: `__metadata__` in safetensors.
  virtual std::optional<std::string> metadata(const std::string& /*key*/) const { return std::nullopt; }
};

}  // namespace kinevox
