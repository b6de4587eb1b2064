#pragma once

#include <vector>

#include "models/vits/layers.h"

namespace kinevox::vits {

// A WaveNet that looks both ways: gated convolutions whose skip outputs are summed.
class WaveNet {
 public:
  WaveNet(const Weights& w, int width, int speaker_width);

  // [frames, width] in and out.
  Tensor operator()(Tensor x, const Tensor& speaker) const;

 private:
  struct Layer {
    Conv1d gates;
    Conv1d residual_and_skip;  // The last layer has no residual half.
  };

  int width_;
  int depth_;
  SpeakerOffset speaker_offsets_;  // Of every layer's gates, side by side.
  std::vector<Layer> layers_;
};

// The volume-preserving flow between the decoder's latent space and the prior's, run from the prior's side.
class Flow {
 public:
  Flow(const Weights& w, int latent, int speaker_width);

  // [frames, latent] in and out.
  Tensor operator()(Tensor z, const Tensor& speaker) const;

 private:
  // Shifts one half of the channels by a function of the other.
  struct Coupling {
    Conv1d pre;
    WaveNet network;
    Conv1d post;
  };

  int half_;
  std::vector<Coupling> couplings_;  // In the order in which they are undone.
};

}  // namespace kinevox::vits
