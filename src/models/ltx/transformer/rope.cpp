#include "models/ltx/transformer/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tensor/ops.h"

namespace kinevox::ltx {

Rotation make_rotation(const Positions& positions, const RopeSpec& spec, DType dtype, Device device) {
  const auto axes = std::ssize(spec.extents);
  const auto tokens = std::ssize(positions.at(0));
  const auto count = spec.width / (2 * axes);

  // The frequencies alone are made in float64, as in training.
  std::vector<float> frequencies(count);
  const double step = 1.0 / std::max<double>(count - 1, 1);
  for (int i = 0; i < count; ++i) frequencies[i] = std::pow(spec.theta, i * step) * std::numbers::pi / 2;

  std::vector<float> scaled(tokens * axes);
  for (int axis = 0; axis < axes; ++axis) {
    const auto extent = static_cast<float>(spec.extents[axis]);
    for (int token = 0; token < tokens; ++token) scaled[token * axes + axis] = positions[axis][token] / extent * 2 - 1;
  }

  // The axes take turns within each frequency. The slots that are left over come first, and do not turn.
  Tensor angles = from_floats(frequencies, {1, count, 1}, device) * from_floats(scaled, {tokens, 1, axes}, device);
  angles = pad(reshape(angles, {tokens, count * axes}), 1, spec.width / 2 - count * axes, 0);
  return {.cos = cast(cos(angles), dtype), .sin = cast(sin(angles), dtype), .heads = spec.heads};
}

}  // namespace kinevox::ltx
