// FLUX.1's autoencoder, between pictures [height, width, 3] from −1 to 1 and float32 latents of an eighth their sides.
// `strip_pixels` decides only how much memory it takes.
#pragma once

#include <vector>

#include "models/z_image/autoencoder_layers.h"
#include "models/z_image/checkpoint.h"

namespace kinevox::z_image {

class ImageEncoder {
 public:
  explicit ImageEncoder(const Part<AutoencoderConfig>& part);

  static int ticks(const AutoencoderConfig& c) { return static_cast<int>(c.widths.size()) * c.depth; }

  // A draw from the picture's latents, by standard normal `noise` of their shape.
  Tensor operator()(const Tensor& picture, const Tensor& noise, const Tick& tick,
                    int strip_pixels = kImageStripPixels) const;

 private:
  AutoencoderConfig config_;
  Weights weights_;
  Conv2d first_;
  std::vector<Level> levels_;
  std::vector<Conv2d> halvers_;  // After each level but the last.
  Middle middle_;
  NormedConv last_;
};

class ImageDecoder {
 public:
  explicit ImageDecoder(const Part<AutoencoderConfig>& part);

  static int ticks(const AutoencoderConfig& c) { return static_cast<int>(c.widths.size()) * (c.depth + 1); }

  Tensor operator()(const Tensor& latent, const Tick& tick, int strip_pixels = kImageStripPixels) const;

 private:
  AutoencoderConfig config_;
  Weights weights_;
  Conv2d first_;
  Middle middle_;
  std::vector<Level> levels_;
  std::vector<Conv2d> doublers_;  // After each level but the last.
  NormedConv last_;
};

}  // namespace kinevox::z_image
