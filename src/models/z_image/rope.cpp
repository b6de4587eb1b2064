#include "models/z_image/rope.h"

#include <cmath>

#include "tensor/ops.h"

namespace kinevox::z_image {

int padded_length(std::int64_t tokens) {
  constexpr int kMultiple = 32;
  return static_cast<int>((tokens + kMultiple - 1) / kMultiple * kMultiple);
}

Tensor pad_tokens(const Tensor& tokens, const Tensor& filler) {
  const std::int64_t missing = padded_length(tokens.size(0)) - tokens.size(0);
  return missing == 0 ? tokens : concat({tokens, broadcast(filler, {missing, tokens.size(1)})}, 0);
}

std::vector<Position> caption_positions(int caption_length) {
  std::vector<Position> positions(caption_length);
  for (int i = 0; i < caption_length; ++i) positions[i] = {i + 1, 0, 0};
  return positions;
}

std::vector<Position> picture_positions(int rows, int columns, int caption_length) {
  std::vector<Position> positions(padded_length(rows * columns));  // The padding stays at the origin.
  for (int i = 0; i < rows * columns; ++i) positions[i] = {caption_length + 1, i / columns, i % columns};
  return positions;
}

Rotation rotation_at(const std::vector<Position>& positions, const TransformerConfig& c, DType dtype, Device device) {
  std::vector<std::pair<int, double>> pairs;  // The axis and the frequency of each.
  for (int axis = 0; axis < 3; ++axis) {
    const int size = c.rope_axes[axis];
    for (int i = 0; i < size; i += 2) pairs.emplace_back(axis, std::pow(c.rope_theta, -1.0 * i / size));
  }
  std::vector<float> values;
  values.reserve(positions.size() * pairs.size());
  for (const Position& position : positions) {
    for (const auto& [axis, frequency] : pairs) values.push_back(static_cast<float>(position[axis] * frequency));
  }
  const Tensor angles = from_floats(values, {std::ssize(positions), std::ssize(pairs)}, device);
  const auto for_each_head = [&](const Tensor& table) { return repeat(cast(table, dtype), 0, c.heads); };
  return {.cos = for_each_head(cos(angles)), .sin = for_each_head(sin(angles)), .heads = 1};
}

Tensor pairs_to_halves(const Tensor& weight, int head_dim) {
  const Tensor pairs = reshape(weight, {weight.size(0) / head_dim, head_dim / 2, 2, -1});
  return reshape(transpose(pairs, 1, 2), weight.shape());
}

}  // namespace kinevox::z_image
