// Noise to a latent: the multistep, second-order DPM-Solver++ with the midpoint rule (Lu et al., arXiv:2211.01095), on
// a cosine schedule, with classifier-free guidance.
#pragma once

#include <vector>

#include "models/vibevoice/diffusion_head.h"

namespace kinevox::vibevoice {

// The defaults are those of Microsoft's web demo.
struct Denoising {
  int steps = 5;  // Fewer than the head's noise levels.
  float guidance = 1.5;
  bool stochastic = true;  // The solver of the SDE, which adds fresh noise after each step, or else that of the ODE.

  bool operator==(const Denoising&) const = default;
};

class Denoiser {
 public:
  // `head` must outlive this.
  Denoiser(const DiffusionHead& head, const Denoising& options);

  const Denoising& options() const { return options_; }

  // A latent [1, latent_width] from the positive and the negative condition [2, width]. `noise` is standard normal
  // [steps, latent_width]: the start, and then what a stochastic solver adds before each later step.
  Tensor operator()(const Tensor& conditions, const Tensor& noise) const;

 private:
  struct Step {
    float alpha, sigma;        // The latent is alpha · clean + sigma · noise.
    float extrapolation;       // How far the estimate of the clean latent goes on from the one before.
    float kept, clean, fresh;  // The shares of the latent, the estimate and new noise in the next latent.
  };

  const DiffusionHead& head_;
  Denoising options_;
  Tensor times_;
  std::vector<Step> steps_;
};

}  // namespace kinevox::vibevoice
