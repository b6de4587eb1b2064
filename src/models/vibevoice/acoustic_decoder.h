// Latents to samples: stages of ConvNeXt blocks, with upsampling between them. Every convolution is causal and carries
// its last inputs from one piece of a stream to the next.
#pragma once

#include <vector>

#include "models/vibevoice/config.h"
#include "nn/conv.h"
#include "nn/linear.h"
#include "nn/norm.h"

namespace kinevox::vibevoice {

class AcousticBlock {
 public:
  AcousticBlock(const Weights& w, int width, float eps);

  Tensor operator()(const Tensor& x, Tensor& tail) const;

 private:
  RmsNorm mix_norm_, mlp_norm_;
  DepthwiseConv1d mix_;
  Linear widen_, narrow_;
  Tensor mix_scale_, mlp_scale_;
};

class AcousticDecoder {
 public:
  // `checkpoint` is the root of model.safetensors.
  AcousticDecoder(const Weights& checkpoint, const ModelConfig& c);

  Device device() const { return scale_.device(); }

  // The last inputs of each convolution, in order, before a stream's first frame.
  const std::vector<Tensor>& silence() const { return silence_; }

  // [frames, latent_width], as the diffusion head makes them, to [frames · frame_samples, 1]. Nothing is clamped.
  // `tails` are those last inputs, and are replaced with the ones after these frames.
  Tensor operator()(const Tensor& latents, std::vector<Tensor>& tails) const;

 private:
  Tensor scale_, bias_;  // Of the latents.
  Conv1d first_, last_;
  std::vector<std::vector<AcousticBlock>> stages_;
  std::vector<ConvTranspose1d> upsamplers_;  // After each stage but the last.
  std::vector<Tensor> silence_;
};

}  // namespace kinevox::vibevoice
