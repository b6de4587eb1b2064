// The resizings of a float32 picture [1, height, width, channels], each as PyTorch does it.
#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace kinevox::dpt {

enum class Resampling {
  bilinear,
  bilinear_by_corners,  // With the centres of the outer pixels aligned.
  smooth_bilinear,      // These two are antialiased, as in Pillow.
  smooth_bicubic,
};

// Along the height (axis 1) or the width (axis 2).
Tensor resize_axis(const Tensor& x, int axis, std::int64_t length, Resampling resampling);

inline Tensor resize(const Tensor& x, std::int64_t height, std::int64_t width, Resampling resampling) {
  return resize_axis(resize_axis(x, 2, width, resampling), 1, height, resampling);
}

}  // namespace kinevox::dpt
