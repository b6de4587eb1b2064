#include "models/dpt/resize.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "tensor/ops.h"

namespace kinevox::dpt {
namespace {

double triangle(double distance) { return std::max(1 - distance, 0.0); }

// Keys' kernel, with a = −0.5.
double cubic(double d) {
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
}

// [from, to]: what each pixel gives to each of the result's. The kernel is cut at the picture's ends.
std::vector<float> shares(std::int64_t from, std::int64_t to, Resampling resampling) {
  const double ratio = static_cast<double>(from) / to;
  const bool smooth = resampling == Resampling::smooth_bilinear || resampling == Resampling::smooth_bicubic;
  const double spread = smooth ? std::max(ratio, 1.0) : 1;
  const auto kernel = resampling == Resampling::smooth_bicubic ? cubic : triangle;
  std::vector<float> weights(from * to);
  for (std::int64_t out = 0; out < to; ++out) {
    const double centre = resampling == Resampling::bilinear_by_corners
                              ? out * (from - 1.0) / std::max<std::int64_t>(to - 1, 1)
                              : (out + 0.5) * ratio - 0.5;
    const auto first = std::max<std::int64_t>(std::llround(centre - 2 * spread), 0);
    const auto last = std::min<std::int64_t>(std::llround(centre + 2 * spread), from - 1);
    const auto weight = [&](std::int64_t in) { return kernel(std::abs(in - centre) / spread); };
    double total = 0;
    for (std::int64_t in = first; in <= last; ++in) total += weight(in);
    for (std::int64_t in = first; in <= last; ++in) weights[in * to + out] = weight(in) / total;
  }
  return weights;
}

}  // namespace

Tensor resize_axis(const Tensor& x, int axis, std::int64_t length, Resampling resampling) {
  const std::int64_t from = x.size(axis);
  const Tensor lines = transpose(x, axis, 3);
  const Tensor weights = from_floats(shares(from, length, resampling), {from, length}, x.device());
  const Tensor resized = matmul(reshape(lines, {-1, from}), weights);
  return transpose(reshape(resized, {1, lines.size(1), lines.size(2), length}), axis, 3);
}

}  // namespace kinevox::dpt
