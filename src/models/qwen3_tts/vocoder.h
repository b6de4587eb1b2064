// The convolutions at the end of the codec decoder: one latent vector a frame to samples. All are causal, and each
// carries its last inputs from one piece of a stream to the next.
#pragma once

#include <array>
#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "nn/conv.h"
#include "nn/linear.h"
#include "nn/norm.h"

namespace kinevox::qwen3_tts {

class SnakeBeta {
 public:
  SnakeBeta(const Weights& w, int channels);

  Tensor operator()(const Tensor& x) const { return snake(x, frequency_, gain_); }

 private:
  Tensor frequency_, gain_;
};

// Upsampling at a constant width, then a ConvNeXt block.
class LatentUpsampler {
 public:
  LatentUpsampler(const Weights& w, int width, int stride);

  Tensor operator()(const Tensor& x, ConvHistory& history) const;

  // How many earlier inputs are needed to get the last `outputs` right, and the state after them.
  int inputs_behind(int outputs) const;

 private:
  ConvTranspose1d up_;
  DepthwiseConv1d mix_;
  LayerNorm norm_;
  Linear widen_, narrow_;
  Tensor scale_;
  int stride_;
};

class ResidualUnit {
 public:
  ResidualUnit(const Weights& w, int channels, int dilation, bool half);

  Tensor operator()(const Tensor& x, ConvHistory& history) const;

  int reach() const { return first_.reach(); }

 private:
  SnakeBeta first_snake_, second_snake_;
  Conv1d first_, second_;
};

// Upsampling to half the channels, then three residual units.
class VocoderBlock {
 public:
  struct State {
    ConvHistory up;
    std::array<ConvHistory, 3> units;
  };

  VocoderBlock(const Weights& w, int channels, int stride, bool half);

  Tensor operator()(const Tensor& x, State& state) const;

  int inputs_behind(int outputs) const;

 private:
  SnakeBeta snake_;
  ConvTranspose1d up_;
  std::array<ResidualUnit, 3> units_;
  int stride_;
};

class Vocoder {
 public:
  // Copies are independent.
  struct State {
    std::vector<ConvHistory> upsamplers;
    ConvHistory first, last;
    std::vector<VocoderBlock::State> blocks;
  };

  Vocoder(const Weights& w, const CodecDecoderConfig& c);

  State make_state() const;

  // [frames, latent width] to [frames · frame_samples, 1], from −1 to 1.
  Tensor operator()(const Tensor& latents, State& state) const;

  // The state depends on this many of the last frames, and on none before.
  int reach() const;

 private:
  std::vector<LatentUpsampler> upsamplers_;
  Conv1d first_;
  std::vector<VocoderBlock> blocks_;
  SnakeBeta snake_;
  Conv1d last_;
};

}  // namespace kinevox::qwen3_tts
