#include "models/z_image/sampler.h"

#include <fmt/core.h>

#include "models/finite.h"

namespace kinevox::z_image {

std::vector<float> sigmas_for(int steps, double shift) {
  std::vector<float> sigmas;
  for (int left = steps; left >= 0; --left) {
    const double even = 1.0 * left / steps;
    sigmas.push_back(static_cast<float>(shift * even / (1 + (shift - 1) * even)));
  }
  return sigmas;
}

Tensor denoise(const Transformer& transformer, Tensor latent, const Tensor& caption, std::span<const float> sigmas,
               const Tick& tick) {
  const Context context = transformer.context_for(latent, caption);
  for (std::size_t step = 1; step < sigmas.size(); ++step) {
    latent = latent + transformer(latent, sigmas[step - 1], context, tick) * (sigmas[step] - sigmas[step - 1]);
    require_finite(latent, fmt::format("step {} of the denoising", step));
  }
  return latent;
}

}  // namespace kinevox::z_image
