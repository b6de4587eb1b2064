#pragma once

#include <string_view>

#include "tensor/matrix.h"
#include "tensor/ops.h"
#include "weights/weights.h"

namespace kinevox {

class RmsNorm {
 public:
  RmsNorm(const Weights& w, int width, float eps) : weight_(w.tensor("weight", {width})), eps_(eps) {}

  Tensor operator()(const Tensor& x) const { return rms_norm(x, weight_, eps_); }

  // This norm as the first part of the product that follows it.
  Fusion fused() const { return {.norm = weight_, .eps = eps_}; }

 private:
  Tensor weight_;
  float eps_;
};

class LayerNorm {
 public:
  LayerNorm(const Weights& w, int width, float eps, std::string_view weight = "weight", std::string_view bias = "bias")
      : weight_(w.tensor(weight, {width})), bias_(w.tensor(bias, {width})), eps_(eps) {}

  Tensor operator()(const Tensor& x) const { return layer_norm(x, weight_, bias_, eps_); }

 private:
  Tensor weight_, bias_;
  float eps_;
};

}  // namespace kinevox
