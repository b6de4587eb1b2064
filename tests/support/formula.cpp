#include "support/formula.h"

#include <numeric>

namespace kinevox {

std::vector<Setting> settings() {
  std::vector<Setting> all;
  for (const Device device : available_devices()) all.insert(all.end(), {{device, DType::f32}, {device, DType::bf16}});
  return all;
}

double Values::at(const Shape& index) const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) offset = offset * shape_[axis] + index.at(axis);
  return values_.at(offset);
}

testing::AssertionResult follows(const Tensor& actual, const Shape& shape, const Setting& setting,
                                 const std::function<double(const Shape&)>& formula) {
  if (actual.dtype() != setting.dtype) return testing::AssertionFailure() << "the result has another type";
  std::vector<float> expected(std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  Shape index(shape.size());
  for (float& value : expected) {
    value = static_cast<float>(formula(index));
    for (auto axis = std::ssize(shape) - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) index[axis] = 0;
  }
  const bool bf16 = setting.dtype == DType::bf16;
  return is_close(cast(actual, DType::f32), from_floats(expected, shape, setting.device), bf16 ? 8e-3 : 1e-5)
         << " for " << testing::PrintToString(shape) << (bf16 ? " in bf16 on " : " on ") << to_string(setting.device);
}

}  // namespace kinevox
