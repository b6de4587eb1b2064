// A spectrogram to 48 kHz stereo. One generator makes 16 kHz sound; a second reads that sound's own spectrogram and
// adds the band above it. Both compute in float32, whatever their weights ask for: bf16's rounding builds up over a
// hundred layers.
//
// Besides its weights, it holds about 50 MB for each second of sound.
#pragma once

#include "models/ltx/audio/generator.h"

namespace kinevox::ltx {

class Vocoder {
 public:
  static constexpr int kSampleRate = 48000;

  // `file` is the root of LTX-2.3's checkpoint or of LTX-2.5's audio VAE.
  explicit Vocoder(const Weights& file);

  // AudioDecoder's [frames, 128] to float32 [480 · frames, 2] in [−1, 1].
  Tensor operator()(const Tensor& mel) const { return extend(narrowband(mel)); }

  // The two halves of that: to 16 kHz, and from there to 48 kHz.
  Tensor narrowband(const Tensor& mel) const;
  Tensor extend(const Tensor& sound) const;

 private:
  Vocoder(const Weights& w, const Config& config);

  Tensor log_mel(const Tensor& channel) const;

  Generator narrow_, extension_;
  Matrix fourier_basis_, mel_basis_;
  Interpolator up_;
};

}  // namespace kinevox::ltx
