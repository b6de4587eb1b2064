// The LoRAs in force on a model. Each layer gets a low-rank branch beside its weight, which is never touched. So they
// change without a reload, a model with none is exactly the plain one, and it makes no difference whether the weight is
// resident, streamed or quantised.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tensor/matrix.h"
#include "weights/lora_file.h"

namespace kinevox {

struct WeightedLora {
  std::shared_ptr<const LoraFile> file;
  float strength = 1;

  bool operator==(const WeightedLora&) const = default;
};

// A layer's LoRAs, side by side along the rank, with their strengths. It adds up(down(x)).
struct LowRank {
  Matrix down, up;
};

// Layers follow it once they are built from `weights.with(stack)`.
class LoraStack {
 public:
  // `dtype` is the type that the model computes in.
  LoraStack(Device device, DType dtype) : device_(device), dtype_(dtype) {}

  // Replaces the LoRAs, unless they are the same. The device keeps at most `resident_bytes` of them, and the others
  // come from their files at each use.
  void set(const std::vector<WeightedLora>& loras,
           std::int64_t resident_bytes = std::numeric_limits<std::int64_t>::max());

  bool empty() const { return loras_.empty(); }

  // Of the layer with this full name, if any LoRA changes it.
  std::optional<LowRank> branch(const std::string& layer) const;

 private:
  std::optional<LowRank> read(const std::string& layer) const;

  Device device_;
  DType dtype_;
  std::vector<WeightedLora> loras_;
  std::int64_t resident_bytes_ = 0;
  std::map<std::string, LowRank> resident_;
};

// As `linear`, with a weight to which `branch` has been added. At its peak it holds three times its output.
Tensor linear(const Tensor& x, const Matrix& weight, const LowRank& branch, const Fusion& fusion);

}  // namespace kinevox
