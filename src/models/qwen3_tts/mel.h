#pragma once

#include "tensor/matrix.h"

namespace kinevox::qwen3_tts {

// The speaker encoder's input: the logarithm of a magnitude spectrum, in Slaney's mel bands up to 12 kHz.
class LogMel {
 public:
  static constexpr int kBands = 128;
  static constexpr int kHop = 256;

  explicit LogMel(Device device);

  // Samples [count, 1], more than 384 of them, to [count / kHop, kBands].
  Tensor operator()(const Tensor& samples) const;

 private:
  Matrix fourier_, bands_;
};

}  // namespace kinevox::qwen3_tts
