// Euler steps from noise to a picture's latent, in float32 and with no guidance.
#pragma once

#include <span>
#include <vector>

#include "models/z_image/transformer.h"

namespace kinevox::z_image {

// The share of noise before each of `steps`, and a last 0.
std::vector<float> sigmas_for(int steps, double shift);

// Takes `latent`, which has the first of `sigmas`, down the others.
Tensor denoise(const Transformer& transformer, Tensor latent, const Tensor& caption, std::span<const float> sigmas,
               const Tick& tick);

}  // namespace kinevox::z_image
