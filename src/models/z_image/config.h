// The configs of Z-Image's parts, as diffusers and transformers write them.
#pragma once

#include <algorithm>
#include <vector>

#include "base/config.h"
#include "nn/decoder.h"

namespace kinevox::z_image {

inline constexpr int kPatch = 2;           // Latent cells along a token's side.
inline constexpr int kCellPixels = 8;      // Pixels along a latent cell's side.
inline constexpr int kTimeFeatures = 256;  // Of the sinusoids that tell the time.

struct TextConfig {
  DecoderConfig decoder;
  int vocabulary;
};

struct TransformerConfig {
  int width;
  int heads;
  int layers;
  int refiner_layers;  // For the picture alone, and as many for the caption alone.
  int channels;        // Of the latent.
  int text_width;
  std::vector<int> rope_axes;  // How much of a head turns by a token's place in the caption, its row and its column.
  double rope_theta;
  float time_scale;
  float eps;

  int head_dim() const { return width / heads; }
  int mlp_width() const { return static_cast<int>(width / 3.0 * 8); }
  int time_width() const { return std::min(width, kTimeFeatures); }
};

struct AutoencoderConfig {
  std::vector<int> widths;  // Of each level, from the picture's own size down.
  int depth;                // Blocks in a level of the encoder. The decoder's have one more.
  int groups;
  int channels;  // Of the latent, which is (what the encoder gives − shift) · scale.
  float scale;
  float shift;
};

TextConfig parse_text_config(const Config& config);
TransformerConfig parse_transformer_config(const Config& config);
AutoencoderConfig parse_autoencoder_config(const Config& config);

// How far the scheduler moves its steps towards noise.
double parse_schedule_shift(const Config& config);

}  // namespace kinevox::z_image
