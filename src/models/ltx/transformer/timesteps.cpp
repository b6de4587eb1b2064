#include "models/ltx/transformer/timesteps.h"

#include <algorithm>
#include <cmath>

#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr int kFrequencies = 128;
constexpr double kLongestPeriod = 10000;

}  // namespace

MaskLevels find_levels(const std::vector<float>& mask, Device device) {
  std::vector<float> values = mask;
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() == 1) return {.values = values};
  std::vector<int> rows;
  rows.reserve(mask.size());
  for (const float value : mask) rows.push_back(std::ranges::lower_bound(values, value) - values.begin());
  return {.values = values, .rows = from_ints(rows, device)};
}

Tensor sinusoids(const std::vector<float>& timesteps, DType dtype, Device device) {
  std::vector<float> exponents(kFrequencies);
  for (int i = 0; i < kFrequencies; ++i)
    exponents[i] = static_cast<float>(-std::log(kLongestPeriod)) * i / kFrequencies;
  const Tensor frequencies = exp(from_floats(exponents, {1, kFrequencies}, kHost));
  const Tensor angles = from_floats(timesteps, {std::ssize(timesteps), 1}, kHost) * frequencies;
  return to_device(cast(concat({cos(angles), sin(angles)}, 1), dtype), device);
}

TimestepEmbedding::TimestepEmbedding(const Weights& w, int width, int vectors)
    : first_(w / "emb.timestep_embedder.linear_1", {.in = 2 * kFrequencies, .out = width, .bias = true}),
      second_(w / "emb.timestep_embedder.linear_2", {.in = width, .out = width, .bias = true}),
      out_(w / "linear", {.in = width, .out = vectors * width, .bias = true}) {}

Tensor TimestepEmbedding::embed(const Tensor& sinusoids) const { return second_(silu(first_(sinusoids))); }

Tensor TimestepEmbedding::project(const Tensor& embedded) const { return cast(out_(silu(embedded)), DType::f32); }

}  // namespace kinevox::ltx
