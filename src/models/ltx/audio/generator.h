// BigVGAN's generator: a log-mel spectrogram to stereo sound, by transposed convolutions and periodic activations.
#pragma once

#include <vector>

#include "base/config.h"
#include "models/ltx/audio/interpolator.h"
#include "nn/conv.h"

namespace kinevox::ltx {

// A snake at twice the rate, so that the overtones which it makes are filtered out and do not alias.
class AntialiasedSnake {
 public:
  AntialiasedSnake(const Weights& w, int channels);
  Tensor operator()(const Tensor& x) const;

 private:
  Interpolator up_;
  Tensor frequency_, gain_, low_pass_;
};

class Generator {
 public:
  static constexpr int kBins = 64;  // Of each of the two channels.

  // Widths and kernel sizes follow the tensors. `rates` stand in for those that `config` lacks.
  Generator(const Weights& w, const Config& config, const std::vector<int>& rates);

  // [frames, 2 · kBins] to [frames · hop(), 2], not clamped.
  Tensor operator()(const Tensor& mel) const;

  std::int64_t hop() const { return hop_; }

 private:
  struct Unit {
    AntialiasedSnake first_snake;
    Conv1d dilated;
    AntialiasedSnake second_snake;
    Conv1d plain;
  };

  struct Stage {
    ConvTranspose1d up;
    std::vector<std::vector<Unit>> branches;  // One for each kernel size. Their outputs are averaged.
  };

  Conv1d entry_;
  std::vector<Stage> stages_;
  AntialiasedSnake last_snake_;
  Conv1d exit_;
  std::int64_t hop_ = 1;
};

}  // namespace kinevox::ltx
