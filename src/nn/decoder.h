// The pre-norm transformer of Llama and Qwen: RMS norms, RoPE, grouped queries and SwiGLU.
// Qwen3-TTS has three of them, and VibeVoice two.
#pragma once

#include <optional>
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
  bool last_norm = true;
};

// Reads the sizes as transformers names them. The caller sets what its architecture implies: qkv_biases, head_norms,
// window, layer_scales and last_norm.
DecoderConfig parse_decoder_config(const Config& config);

// The first `length` positions of a cache of one sequence, in new memory with room for `capacity`.
KvCache regrown(const KvCache& cache, int length, int capacity);

class DecoderLayer {
 public:
  DecoderLayer(const Weights& w, const DecoderConfig& c, int index);

  KeysAndValues make_past(int capacity, int sequences) const { return attention_.make_past(capacity, sequences); }

  Tensor operator()(const Tensor& x, const Tensor& start, KeysAndValues& past) const;
  Tensor operator()(const Tensor& x, const Sequences& sequences, int layer) const;

 private:
  Tensor feed_forward(const Tensor& x) const;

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

  KvCache make_cache(int capacity, int sequences = 1) const;

  // [time, width] in and out, for the positions from `start` (int32 [1], on the device) on. The result has not been
  // through norm(), so that the caller can fuse that into its head. With more entries in `start`, the rows go in equal
  // shares to the first so many sequences of the cache.
  Tensor operator()(const Tensor& x, const Tensor& start, KvCache& cache) const;

  // The same for sequences that have a cache each.
  Tensor operator()(const Tensor& x, const Sequences& sequences) const;

  const RmsNorm& norm() const { return norm_.value(); }

 private:
  std::vector<DecoderLayer> layers_;
  std::optional<RmsNorm> norm_;
};

}  // namespace kinevox
