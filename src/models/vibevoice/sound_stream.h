// The acoustic decoder as a replayed step, for one utterance after another.
#pragma once

#include <vector>

#include "models/vibevoice/acoustic_decoder.h"
#include "tensor/replay.h"

namespace kinevox::vibevoice {

class SoundStream {
 public:
  // `decoder` must outlive this.
  explicit SoundStream(const AcousticDecoder& decoder);

  // Starts an utterance, after silence.
  void begin() { tails_ = decoder_.silence(); }

  // The samples of the next frames, each [1, latent_width]. The CPU kernels read the weights once for all.
  std::vector<float> decode(const std::vector<Tensor>& latents);

 private:
  const AcousticDecoder& decoder_;
  std::vector<Tensor> tails_;
  Replay replay_;
};

}  // namespace kinevox::vibevoice
