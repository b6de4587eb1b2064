// ECAPA-TDNN (Desplanques et al., 2020) without batch norms: a recording to the vector that stands for its voice.
#pragma once

#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "models/qwen3_tts/config.h"
#include "nn/conv.h"
#include "nn/mel.h"

namespace kinevox::qwen3_tts {

// Its input: one frame for each whole hop.
inline constexpr LogMel::Spec kSpeakerMel = {
    .sample_rate = kSampleRate, .bands = 128, .hop = 256, .margin = 384, .floor = 1e-9F};

// A convolution that keeps the length by reflecting the ends, then a ReLU.
class TimeDelay {
 public:
  TimeDelay(const Weights& w, const ConvSpec& spec) : conv_(w / "conv", spec) {}

  Tensor operator()(const Tensor& x) const;

 private:
  Conv1d conv_;
};

class SeRes2NetBlock {
 public:
  SeRes2NetBlock(const Weights& w, const SpeakerEncoderConfig& c, const SpeakerEncoderConfig::Layer& layer);

  Tensor operator()(const Tensor& x) const;

 private:
  TimeDelay in_, out_;
  std::vector<TimeDelay> scales_;
  Conv1d squeeze_, excite_;
};

// [time, channels] to [1, 2 · channels]: each channel's mean and deviation, weighted by attention over time.
class AttentivePooling {
 public:
  AttentivePooling(const Weights& w, int channels, int attention_channels);

  Tensor operator()(const Tensor& x) const;

 private:
  TimeDelay hidden_;
  Conv1d scores_;
};

class SpeakerEncoder {
 public:
  // `checkpoint` is the root of a Base model's model.safetensors.
  SpeakerEncoder(const Weights& checkpoint, const SpeakerEncoderConfig& c);

  // Samples [count, 1] on the device to [1, talker width]. Too few to reflect (53 ms) are an invalid_request.
  Tensor operator()(const Tensor& samples) const;

 private:
  LogMel mel_;
  TimeDelay first_;
  std::vector<SeRes2NetBlock> blocks_;
  TimeDelay gather_;
  AttentivePooling pooling_;
  Conv1d out_;
  int min_hops_ = 2;  // What the spectrogram itself needs, or a layer if that is more.
};

}  // namespace kinevox::qwen3_tts
