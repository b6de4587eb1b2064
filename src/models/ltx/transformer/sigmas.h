// The levels of noise that a stage goes through. Each list falls to 0, and has one more entry than there are steps.
#pragma once

#include <vector>

namespace kinevox::ltx {

// The eight steps from pure noise that the distilled models were trained for.
std::vector<float> distilled_sigmas();

// Their last three, which refine an upscaled latent.
std::vector<float> refining_sigmas();

// The guided model's: even steps, shifted towards the noise, and stretched so that the last begins at 0.1.
std::vector<float> guided_sigmas(int steps);

}  // namespace kinevox::ltx
