#pragma once

#include "tensor/tensor.h"

namespace kinevox::ltx {

// Raises the rate of [time, channels] by a whole factor, holding the signal's ends. The filter is split into a short
// one for each phase, so no zeros are inserted.
class Interpolator {
 public:
  // `filter` is [taps], and is taken to be centred on tap (taps − 1) / 2.
  Interpolator(const Tensor& filter, int factor, int channels);

  Tensor operator()(const Tensor& x) const;  // `factor` times as long.

 private:
  Tensor weight_;
  int factor_, delay_;
};

// The low-pass filter that raises a rate by `factor`: a sinc that stops at 0.99 of the old Nyquist frequency, under a
// Hann window of six zero crossings a side.
Tensor hann_sinc_filter(int factor, Device device);

}  // namespace kinevox::ltx
