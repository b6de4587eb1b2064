// Where Z-Image's weights live, decided from sizes alone before anything is loaded. As for a clip, the parts run in
// turn, and as many of the transformer's blocks stay on the device as fit.
#pragma once

#include <cstdint>

#include "request/video_plan.h"

namespace kinevox {

// The autoencoder takes a picture in strips of about this many pixels.
inline constexpr int kImageStripPixels = 1 << 17;

// Counts of weights, and the widths that decide the activations. The defaults are those of Z-Image-Turbo.
struct ImageCosts {
  int blocks = 30;
  std::int64_t block = 180'910'336;
  std::int64_t around_blocks = 363'836'224;  // The transformer's other layers, without those for the prompt,
  std::int64_t caption = 363'762'432;        // which are these.
  std::int64_t text_layer = 100'930'816;
  int text_layers = 35;  // That run.
  std::int64_t decoder = 49'545'475;
  int width = 3840;    // Of the transformer.
  int channels = 128;  // Of the autoencoder, at the picture's own size.

  bool operator==(const ImageCosts&) const = default;
};

struct ImagePlan {
  VideoPlan memory;
  std::int64_t kept_encoder_bytes = 0;  // The share of `kept_bytes` that is the prompt's encoder, if that stays too.
};

// What cannot fit is an invalid_request that names a size that would.
ImagePlan plan_image(Size size, const ImageCosts& costs, const VideoMemory& memory);

}  // namespace kinevox
