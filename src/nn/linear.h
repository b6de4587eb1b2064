#pragma once

#include "tensor/matrix.h"
#include "weights/weights.h"

namespace kinevox {

class Linear {
 public:
  struct Spec {
    int in;
    int out;
    bool bias = false;
  };

  Linear(const Weights& w, const Spec& spec)
      : weight_(w.matrix({{"", spec.out}}, spec.in)), bias_(spec.bias ? w.tensor("bias", {spec.out}) : Tensor()) {}

  // [time, in] to [time, out].
  Tensor operator()(const Tensor& x, Fusion fusion = {}) const {
    fusion.bias = bias_;
    return linear(x, weight_, fusion);
  }

 private:
  Matrix weight_;
  Tensor bias_;
};

}  // namespace kinevox
