// The encoder of the audio autoencoder: sound to a stereo log-mel spectrogram, and that to latent tokens, 25 a second.
//
// Besides its weights, it holds about 4 million values of the compute type for each second of sound.
#pragma once

#include <vector>

#include "models/ltx/audio/layers.h"

namespace kinevox::ltx {

class AudioEncoder {
 public:
  static constexpr int kSampleRate = 16000;

  // `file` is the root of LTX-2.3's checkpoint or of LTX-2.5's audio VAE. Depths and widths follow the tensors.
  explicit AudioEncoder(const Weights& file);

  // Float32 [samples, 2], on any device, to normalised float32 tokens [samples / 640 + 1, 128]: the distribution's
  // mean.
  Tensor operator()(const Tensor& sound) const;

 private:
  AudioStatistics statistics_;
  Filter entry_;
  DType dtype_;
  Device device_;
  std::vector<AudioLevel> levels_;  // Each exit halves time and bins, but for the last, which makes the latent.
};

}  // namespace kinevox::ltx
