// The sizes of the 12 Hz speech tokenizer, from speech_tokenizer/config.json.
#pragma once

#include <vector>

#include "models/qwen3_tts/config.h"

namespace kinevox::qwen3_tts {

// Of all sound in and out, which is mono.
inline constexpr int kSampleRate = 24000;

struct CodecEncoderConfig {
  int filters;  // Channels after the first convolution. Each stride doubles them.
  std::vector<int> strides;
  int first_taps, residual_taps, last_taps;
  int compress;  // A residual block narrows its channels by this factor.

  AttentionConfig attention;
  int layers;
  int mlp_width;
  float eps;

  int code_width;
};

struct CodecDecoderConfig {
  int code_width;  // Of a frame's summed codes, after their projection. The codebooks are half as wide.
  int latent_width;
  DecoderConfig transformer;
  std::vector<int> latent_strides;   // Upsampling at the latent width,
  int vocoder_width;                 // then from this width,
  std::vector<int> vocoder_strides;  // which each of these halves.
  bool half = false;                 // ConvSpec::half, for the vocoder. It is not in the file.
};

struct CodecConfig {
  int groups;
  int codebook_size;
  int frame_samples;
  CodecEncoderConfig encoder;
  CodecDecoderConfig decoder;
};

// Also checks that the codec's frames are those of `model`.
CodecConfig parse_codec_config(const Config& config, const ModelConfig& model);

}  // namespace kinevox::qwen3_tts
