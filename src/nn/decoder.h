// The pre-norm transformer of Llama and Qwen: RMS norms, RoPE, grouped queries and SwiGLU. Qwen3-TTS has three of them.
#pragma once

#include <vector>

#include "base/config.h"
#include "nn/attention.h"
#include "nn/norm.h"

namespace kinevox {

struct DecoderConfig {
  AttentionConfig attention;
  int layers;
  int mlp_width;
  float eps;
  bool layer_scales = false;  // Each branch is multiplied by a learned vector before it joins the residual.
};

// Reads the sizes as transformers names them. The caller sets what its architecture implies: head_norms, window and
// layer_scales.
DecoderConfig parse_decoder_config(const Config& config);

// One entry for each layer. Copies share their memory.
using KvCache = std::vector<KeysAndValues>;

class DecoderLayer {
 public:
  DecoderLayer(const Weights& w, const DecoderConfig& c);

  KeysAndValues make_past(int capacity) const { return attention_.make_past(capacity); }

  Tensor operator()(const Tensor& x, const Tensor& start, KeysAndValues& past) const;

 private:
  RmsNorm attention_norm_, mlp_norm_;
  Attention attention_;
  Matrix gate_and_up_;
  Linear down_;
  Tensor attention_scale_, mlp_scale_;
};

class Decoder {
 public:
  // Binds `layers.N` and `norm`.
  Decoder(const Weights& w, const DecoderConfig& c);

  KvCache make_cache(int capacity) const;

  // [time, width] in and out, for the positions from `start` (int32 [1], on the device) on. The result has not been
  // through norm(), so that the caller can fuse that into its head.
  Tensor operator()(const Tensor& x, const Tensor& start, KvCache& cache) const;

  const RmsNorm& norm() const { return norm_; }

 private:
  std::vector<DecoderLayer> layers_;
  RmsNorm norm_;
};

}  // namespace kinevox
