// The convolutions at the front of the codec encoder (SEANet): samples to 25 vectors a second.
#pragma once

#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "nn/conv.h"

namespace kinevox::qwen3_tts {

// A residual block, then a strided convolution that doubles the channels.
class SeanetStage {
 public:
  struct State {
    ConvHistory residual, down;
  };

  // Its layers are numbered from `index` among `layers`.
  SeanetStage(const Weights& layers, int index, const CodecEncoderConfig& c, int channels, int stride);

  Tensor operator()(const Tensor& x, State& state) const;

 private:
  Conv1d narrow_, widen_, down_;
  int stride_;
};

class Seanet {
 public:
  Seanet(const Weights& w, const CodecEncoderConfig& c);

  // [count, 1] to [⌈count / product of the strides⌉, width].
  Tensor operator()(const Tensor& samples) const;

 private:
  Conv1d first_, last_;
  std::vector<SeanetStage> stages_;
  int hop_ = 1;
};

}  // namespace kinevox::qwen3_tts
