// The config.json of VibeVoice-Realtime.
#pragma once

#include <vector>

#include "base/config.h"
#include "nn/decoder.h"

namespace kinevox::vibevoice {

inline constexpr int kSampleRate = 24000;

struct HeadConfig {
  int layers;
  int mlp_width;
  float eps;
  int noise_levels;  // That it was trained on.
};

struct AcousticConfig {
  int last_width;            // Each stage before is twice as wide as the next.
  std::vector<int> depths;   // The blocks of each stage.
  std::vector<int> strides;  // Between the stages.
  float eps;
  int frame_samples;
};

struct ModelConfig {
  DecoderConfig lower, upper;
  int vocabulary;
  int positions;  // Of the upper stack: a voice, the text and the frames together.
  int latent_width;
  HeadConfig head;
  AcousticConfig acoustic;

  int width() const { return upper.attention.width; }
};

// Whatever is not implemented is a bad_model error that names the key.
ModelConfig parse_model_config(const Config& config);

}  // namespace kinevox::vibevoice
