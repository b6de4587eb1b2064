// Operations on pictures and latents, which are channels-last: [frames, height, width, channels]. A result has its
// input's type.
#pragma once

#include <array>
#include <memory>

#include "tensor/tensor.h"

namespace kinevox {

// A convolution's weights, laid out once as the device reads them best.
class Filter {
 public:
  struct Impl;  // The engine's own.

  // From PyTorch's [out, in, frames, height, width], or [out, in, height, width] for one that treats each frame alone.
  // `bias` [out] may be absent. `dtype` is that of the inputs to come.
  Filter(const Tensor& weight, const Tensor& bias, DType dtype, Device device);

  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

// How a convolution moves over frames, height and width.
struct Sweep {
  std::array<int, 3> stride = {1, 1, 1};
  std::array<int, 3> padding = {0, 0, 0};  // Zeros, on both sides. Any other padding is the caller's to add.
};

// `residual`, which has the result's shape, is added to it.
Tensor conv3d(const Tensor& x, const Filter& filter, const Sweep& sweep, const Tensor& residual = {});

// silu(x / sqrt(mean of x² over the channels + eps)), with the first frame repeated `before` more times and the last
// `after` more times, as the convolution that follows needs them.
Tensor pixel_norm_silu(const Tensor& x, float eps, int before = 0, int after = 0);

// Each of `groups` runs of channels is normalised over all the other axes together. `weight` and `bias` are [channels].
Tensor group_norm(const Tensor& x, int groups, const Tensor& weight, const Tensor& bias, float eps);

}  // namespace kinevox
