// The decoder of the audio autoencoder: latent tokens, 25 a second, to a stereo log-mel spectrogram. It treats the
// spectrogram as a picture whose rows are time, and no row depends on later ones.
#pragma once

#include <optional>
#include <vector>

#include "tensor/volume.h"
#include "weights/weights.h"

namespace kinevox::ltx {

class AudioDecoder {
 public:
  // `file` is the root of LTX-2.3's checkpoint or of LTX-2.5's audio VAE. Depths and widths follow the tensors.
  explicit AudioDecoder(const Weights& file);

  // Normalised tokens [count, 128], as the transformer leaves them, to [4 · count − 3, 2 · 64]: the left channel's
  // bins, then the right's.
  Tensor operator()(const Tensor& tokens) const;

 private:
  class ResBlock {
   public:
    ResBlock(const Weights& w, int in, int out);
    Tensor operator()(const Tensor& x) const;

   private:
    Filter first_, second_;
    std::optional<Filter> shortcut_;  // Where the width changes.
  };

  struct Level {
    std::vector<ResBlock> blocks;
    Filter exit;  // Follows a doubling of time and bins, but for the last level's, which makes the spectrogram.
  };

  Tensor mean_, deviation_;
  Filter entry_;
  DType dtype_;
  std::vector<Level> levels_;
};

}  // namespace kinevox::ltx
