// For comparing an operation with its definition, element by element in double precision.
#pragma once

#include <functional>
#include <vector>

#include "support/parity.h"

namespace kinevox {

struct Setting {
  Device device;
  DType dtype;
};

// Every device, with activations in float32 and in bf16.
std::vector<Setting> settings();

// A tensor's elements on the host.
class Values {
 public:
  explicit Values(const Tensor& x) : shape_(x.shape()), values_(to_floats(x)) {}

  double at(const Shape& index) const;
  double operator()(auto... index) const { return at({static_cast<std::int64_t>(index)...}); }

 private:
  Shape shape_;
  std::vector<float> values_;
};

// Whether `actual` has the setting's type and holds what `formula` gives, up to that type's rounding. The formula is
// called with each index of `shape`, in row-major order.
testing::AssertionResult follows(const Tensor& actual, const Shape& shape, const Setting& setting,
                                 const std::function<double(const Shape&)>& formula);

}  // namespace kinevox
