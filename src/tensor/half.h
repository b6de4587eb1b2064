// Products to about the precision of float16, for a model that needs no more. Tensors stay float32.
//
// A CPU that multiplies 16-bit integers faster than floats rounds both sides to those: see kernels/cpu/shorts.h.
// Anywhere else these are `linear`, `conv1d` and `attention`, which are also their twins.
#pragma once

#include <memory>

#include "tensor/matrix.h"

namespace kinevox {

struct HalfFusion {
  Tensor bias;        // Added to the product.
  bool gelu = false;  // Then the exact GELU,
  Tensor residual;    // or else this is added.
};

class HalfMatrix {
 public:
  struct Impl;  // The engine's own.

  // From [out, in] on the host, or [out, taps, in] for a convolution.
  HalfMatrix(const Tensor& weight, Device device);

  // x [time, in] to [time, out].
  Tensor operator()(const Tensor& x, const HalfFusion& fusion = {}) const;

  // As `conv1d`.
  Tensor convolve(const Tensor& x, const Window& window, const Fusion& fusion = {}) const;

 private:
  std::shared_ptr<const Impl> impl_;
};

// Keys and values, laid out once for any number of queries.
class HalfMemory {
 public:
  struct Impl;

  // Both are [keys, heads · head_dim].
  HalfMemory(const Tensor& keys, const Tensor& values, int heads);

  // Attention from [queries, heads · head_dim] to all of the keys.
  Tensor operator()(const Tensor& queries) const;

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace kinevox
