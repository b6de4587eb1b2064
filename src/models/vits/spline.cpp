#include "models/vits/spline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace kinevox::vits {
namespace {

constexpr double kBound = 5;
constexpr double kLeast = 1e-3;  // Of a bin's share of the range, and of a slope.

// The edges of bins that divide [−kBound, kBound] by the softmax of `logits`.
std::array<double, kSplineBins + 1> knots(std::span<const float, kSplineBins> logits, double gain) {
  const double largest = std::ranges::max(logits);
  std::array<double, kSplineBins> shares{};
  std::ranges::transform(logits, shares.begin(), [&](double logit) { return std::exp((logit - largest) * gain); });
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);

  std::array<double, kSplineBins + 1> edges{-kBound};
  for (int k = 0; k < kSplineBins; ++k) {
    edges[k + 1] = edges[k] + 2 * kBound * (kLeast + (1 - kLeast * kSplineBins) * shares[k] / total);
  }
  return edges;
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

}  // namespace

float invert_spline(float y, std::span<const float, kSplineParameters> parameters, double gain) {
  if (std::abs(y) > kBound) return y;
  const auto xs = knots(parameters.first<kSplineBins>(), gain);
  const auto ys = knots(parameters.subspan<kSplineBins, kSplineBins>(), gain);
  const auto slope_at = [&](int knot) {  // The ends meet the identity smoothly.
    return knot == 0 || knot == kSplineBins ? 1 : kLeast + softplus(parameters[2 * kSplineBins + knot - 1]);
  };

  int k = 0;
  while (k + 1 < kSplineBins && y >= ys[k + 1]) ++k;
  const double width = xs[k + 1] - xs[k];
  const double height = ys[k + 1] - ys[k];
  const double secant = height / width;
  const double rise = y - ys[k];
  const double bend = slope_at(k) + slope_at(k + 1) - 2 * secant;

  // The place within the bin is a root of a·t² + b·t + c, in the form that stays accurate when a is small.
  const double a = height * (secant - slope_at(k)) + rise * bend;
  const double b = height * slope_at(k) - rise * bend;
  const double c = -secant * rise;
  return static_cast<float>(xs[k] + width * 2 * c / (-b - std::sqrt(b * b - 4 * a * c)));
}

}  // namespace kinevox::vits
