#pragma once

#include "tensor/matrix.h"

namespace kinevox {

// The logarithm of a magnitude spectrum under a Hann window, in Slaney's mel bands up to half the sample rate.
class LogMel {
 public:
  static constexpr int kWindow = 1024;

  struct Spec {
    int sample_rate;
    int bands;
    int hop;
    int margin;       // How many samples are mirrored at each end.
    float floor = 0;  // Added to each bin's power.
    int window = kWindow;
    bool power = false;   // The bands weigh each bin's power, and not its magnitude.
    float least = 1e-5F;  // Of a band, before the logarithm.
  };

  LogMel(const Spec& spec, Device device);

  // Float32 [count, 1], longer than the margin, to [(count + 2 · margin − window) / hop + 1, bands].
  Tensor operator()(const Tensor& samples) const;

 private:
  Spec spec_;
  Matrix fourier_, bands_;
};

}  // namespace kinevox
