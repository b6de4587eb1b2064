// The encoder of Mimi (Défossez et al., 2024): a recording to frames, for the talker to carry on from.
#pragma once

#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "models/qwen3_tts/frame.h"
#include "models/qwen3_tts/seanet.h"
#include "nn/attention.h"
#include "nn/norm.h"

namespace kinevox::qwen3_tts {

class MimiLayer {
 public:
  MimiLayer(const Weights& w, const CodecEncoderConfig& c);

  // A whole sequence [time, width].
  Tensor operator()(const Tensor& x) const;

 private:
  LayerNorm attention_norm_, mlp_norm_;
  Attention attention_;
  Linear up_, down_;
  Tensor attention_scale_, mlp_scale_;
};

// Each codebook gives its entry nearest to what those before it left over.
class ResidualQuantizer {
 public:
  ResidualQuantizer(const Weights& w, const CodecConfig& c, int codebooks);

  // Appends the codes of each row of `x` to its frame.
  void encode(const Tensor& x, std::vector<Frame>& frames) const;

 private:
  Conv1d projection_;
  std::vector<Tensor> codebooks_;
};

class CodecEncoder {
 public:
  // `checkpoint` is the root of the speech tokenizer's model.safetensors, with no quantisation.
  CodecEncoder(const Weights& checkpoint, const CodecConfig& c);

  // Samples [count, 1] on the device, at least one, to ⌈count / frame_samples⌉ frames.
  std::vector<Frame> operator()(const Tensor& samples) const;

  // The same before it is quantised: [frames, width].
  Tensor latents(const Tensor& samples) const;

 private:
  Seanet seanet_;
  std::vector<MimiLayer> layers_;
  Conv1d downsample_;
  ResidualQuantizer semantic_, acoustic_;
};

}  // namespace kinevox::qwen3_tts
