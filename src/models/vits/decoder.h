#pragma once

#include <optional>
#include <vector>

#include "models/vits/layers.h"

namespace kinevox::vits {

// A chain of residual steps. In HiFi-GAN's type 2 a step is one dilated convolution; type 1 adds a plain one after it.
class ResBlock {
 public:
  ResBlock(const Weights& w, int width);

  // [time, width] in and out.
  Tensor operator()(Tensor x) const;

  // How many steps on each side an output depends on.
  int context() const;

 private:
  struct Step {
    std::optional<Conv1d> first;
    Conv1d last;
  };

  std::vector<Step> steps_;
};

// The generator of HiFi-GAN (Kong, Kim and Bae, 2020).
class Decoder {
 public:
  Decoder(const Weights& w, int latent, int speaker_width);

  // The samples of z [frames, latent]. At most `piece` frames are upsampled at a time, which bounds memory and does not
  // change the result.
  std::vector<float> operator()(const Tensor& z, const Tensor& speaker, int piece = 512) const;

 private:
  struct Stage {
    ConvTranspose1d upsample;
    std::vector<ResBlock> blocks;  // Their mean is the multi-receptive field fusion.
  };

  Tensor upsample(Tensor x) const;

  int width_;
  Conv1d pre_;
  SpeakerOffset speaker_offset_;
  std::vector<Stage> stages_;
  Conv1d post_;
  int hop_ = 1;      // Samples in a frame.
  int context_ = 0;  // How many frames on each side the samples of upsample() depend on.
};

}  // namespace kinevox::vits
