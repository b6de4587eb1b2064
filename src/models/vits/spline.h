// The monotonic rational-quadratic spline of Neural Spline Flows (Durkan and others, 2019). There is one scalar problem
// for each phoneme, so it runs on the host.
#pragma once

#include <span>

namespace kinevox::vits {

inline constexpr int kSplineBins = 10;

// The bins' widths, their heights, and the slopes at the knots between them, all before they are made positive.
inline constexpr int kSplineParameters = 3 * kSplineBins - 1;

// The x that the spline maps to `y`. Outside [−5, 5] it is the identity. Widths and heights are first multiplied by
// `gain`.
float invert_spline(float y, std::span<const float, kSplineParameters> parameters, double gain);

}  // namespace kinevox::vits
