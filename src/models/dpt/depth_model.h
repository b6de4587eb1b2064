// DPT-Hybrid (Ranftl et al., 2021), as MiDaS trained it: relative depth from one picture. It computes in float32, since
// bf16's eight bits would show as bands in a smooth slope.
#pragma once

#include "models/dpt/decoder.h"
#include "models/dpt/encoder.h"

namespace kinevox::dpt {

class DepthModel {
 public:
  DepthModel(const Weights& checkpoint, const DepthConfig& config);

  // A u8 picture [height, width, 3], on any device, to float32 [height, width]. Nearer is greater, on no fixed scale.
  Tensor operator()(const Tensor& picture) const;

  // The first two steps of that: to the network's input [1, side, side, 3], and from there to [1, side, side, 1].
  Tensor prepare(const Tensor& picture) const;
  Tensor predict(const Tensor& input) const { return decoder_(encoder_(input)); }

 private:
  DepthConfig config_;
  Device device_;
  Encoder encoder_;
  Decoder decoder_;
};

}  // namespace kinevox::dpt
