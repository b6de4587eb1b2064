#pragma once

#include "tensor/volume.h"
#include "weights/weights.h"

namespace kinevox::dpt {

// Over [1, height, width, channels], padded with zeros so that only a stride changes the size.
class Conv2d {
 public:
  struct Spec {
    int in, out;
    int side = 3, stride = 1;
    bool bias = true;
  };

  Conv2d(const Weights& w, const Spec& spec)
      : filter_(w.stored("weight", {spec.out, spec.in, spec.side, spec.side}),
                spec.bias ? w.stored("bias", {spec.out}) : Tensor(), w.dtype(), w.device()),
        sweep_{.stride = {1, spec.stride, spec.stride}, .padding = {0, spec.side / 2, spec.side / 2}} {}

  Tensor operator()(const Tensor& x, const Tensor& residual = {}) const { return conv3d(x, filter_, sweep_, residual); }

 private:
  Filter filter_;
  Sweep sweep_;
};

}  // namespace kinevox::dpt
