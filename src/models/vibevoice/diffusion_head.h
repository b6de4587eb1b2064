// The small network that predicts the velocity of a noisy latent, under the positive and the negative condition at
// once.
#pragma once

#include <vector>

#include "models/vibevoice/config.h"
#include "nn/linear.h"
#include "nn/norm.h"

namespace kinevox::vibevoice {

class DiffusionHead {
 public:
  // For each layer and then the output, its shifts, scales and gates side by side, with two rows for each step.
  using Modulations = std::vector<Tensor>;

  // `checkpoint` is the root of model.safetensors.
  DiffusionHead(const Weights& checkpoint, const ModelConfig& c);

  int noise_levels() const { return config_.noise_levels; }

  // [steps, width]
  Tensor embed_times(const std::vector<int>& timesteps) const;

  // They do not depend on the latent, so one read of their weights serves every step. `conditions` is [2, width].
  Modulations modulations(const Tensor& conditions, const Tensor& times) const;

  // [1, latent_width] to [2, latent_width].
  Tensor operator()(const Tensor& noisy, const Modulations& modulations, int step) const;

 private:
  struct Layer {
    Linear modulation;
    RmsNorm norm;
    Matrix gate_and_up;
    Linear down;
  };

  DiffusionHead(const Weights& w, const HeadConfig& c, int width, int latent_width);

  HeadConfig config_;
  Linear time_in_, time_out_, condition_in_, noisy_in_, last_modulation_, out_;
  std::vector<Layer> layers_;
  Tensor own_rows_;  // 0 and 1: each condition takes its own row of a step's modulation.
};

}  // namespace kinevox::vibevoice
