// What config.json and preprocessor_config.json say of a DPT-Hybrid. Other forms of DPT are refused.
#pragma once

#include <vector>

#include "base/config.h"
#include "models/dpt/resize.h"

namespace kinevox::dpt {

inline constexpr int kPatch = 16;  // The side of the square of pixels that a token stands for.

struct BackboneConfig {
  int stem_width, groups;
  std::vector<int> depths, widths;  // Of the three stages.
};

struct DepthConfig {
  int side;  // Every picture is squeezed into a square of this many pixels,
  Resampling resampling;
  std::vector<float> mean, deviation;  // and its colours, from 0 to 1, are normalised by these.

  BackboneConfig backbone;
  int width, inner_width, heads;
  float eps;
  std::vector<int> taps;  // The two layers of the transformer whose outputs are used.

  std::vector<int> neck_widths;  // Of the four feature maps, from fine to coarse.
  int fusion_width;
};

DepthConfig parse_config(const Config& model, const Config& preprocessor);

}  // namespace kinevox::dpt
