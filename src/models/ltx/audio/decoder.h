// The decoder of the audio autoencoder: latent tokens, 25 a second, to a stereo log-mel spectrogram.
#pragma once

#include <vector>

#include "models/ltx/audio/layers.h"

namespace kinevox::ltx {

class AudioDecoder {
 public:
  // `file` is the root of LTX-2.3's checkpoint or of LTX-2.5's audio VAE. Depths and widths follow the tensors.
  explicit AudioDecoder(const Weights& file);

  // Normalised tokens [count, 128], as the transformer leaves them, to [4 · count − 3, 2 · 64]: the left channel's
  // bins, then the right's.
  Tensor operator()(const Tensor& tokens) const;

 private:
  AudioStatistics statistics_;
  Filter entry_;
  DType dtype_;
  std::vector<AudioLevel> levels_;  // Each exit follows a doubling of time and bins, but for the last.
};

}  // namespace kinevox::ltx
