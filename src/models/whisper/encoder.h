#pragma once

#include <functional>
#include <vector>

#include "models/whisper/layers.h"
#include "nn/conv.h"
#include "nn/mel.h"

namespace kinevox::whisper {

// Called between layers and between tokens. It may throw, to cancel.
using Heartbeat = std::function<void()>;

class Encoder {
 public:
  // Binds `model.encoder`.
  Encoder(const Weights& checkpoint, const WhisperConfig& c);

  // The log₁₀ of the mel bands' power, [frames, bands], for the frames that lie wholly in `samples`.
  Tensor spectrogram(std::span<const float> samples) const;

  // A normalised spectrogram [frames, bands] to [frames / kTickFrames, width]. It was trained on kWindowFrames alone,
  // and hears less well with fewer.
  Tensor operator()(const Tensor& features, const Heartbeat& heartbeat) const;

 private:
  struct Layer {
    Layer(const Weights& w, const StackConfig& c);
    Tensor operator()(const Tensor& x) const;

    LayerNorm norm;
    Projection qkv, out;
    Mlp mlp;
    int heads;
  };

  LogMel mel_;
  Conv1d first_, second_;
  Tensor positions_;
  std::vector<Layer> layers_;
  LayerNorm norm_;
};

// What the encoder takes: the 80 dB under `loudest`, the largest value in the whole recording, brought near [−1, 1].
inline Tensor normalize(const Tensor& spectrogram, float loudest) {
  return (maximum(spectrogram, loudest - 8) + 4.0F) * 0.25F;
}

}  // namespace kinevox::whisper
