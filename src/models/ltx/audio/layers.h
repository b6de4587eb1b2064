// What the audio autoencoder's halves share. They treat a spectrogram as a picture [1, time, bins, channels], in which
// no row depends on later ones.
#pragma once

#include <optional>
#include <vector>

#include "tensor/volume.h"
#include "weights/weights.h"

namespace kinevox::ltx {

inline constexpr int kAudioChannels = 8;  // Of the latent, as are the bins.
inline constexpr int kAudioBins = 16;
inline constexpr int kAudioLevels = 3;
inline constexpr int kMelBins = kAudioBins << (kAudioLevels - 1);
inline constexpr float kAudioNormEps = 1e-6F;

// The file's `audio_vae`, once the settings that no shape shows are found to be the published ones.
Weights audio_vae_of(const Weights& file);

// Of each of a token's values, in float32. The transformer sees them at mean 0 and deviation 1.
struct AudioStatistics {
  explicit AudioStatistics(const Weights& vae);

  Tensor mean, deviation;
};

// The convolution `layer.conv`.
Filter square_filter(const Weights& layer, int in, int out, int side = 3);

// Zeros go before the first row, and on both sides of the bins.
Tensor causal_rows_conv(const Tensor& x, const Filter& filter, const Tensor& residual = {});

class AudioResBlock {
 public:
  AudioResBlock(const Weights& w, int in, int out);
  Tensor operator()(const Tensor& x) const;

 private:
  Filter first_, second_;
  std::optional<Filter> shortcut_;  // Where the width changes.
};

struct AudioLevel {
  std::vector<AudioResBlock> blocks;
  Filter exit;
};

}  // namespace kinevox::ltx
