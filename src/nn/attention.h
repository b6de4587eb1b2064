#pragma once

#include <vector>

#include "base/config.h"
#include "nn/linear.h"
#include "tensor/decoding.h"

namespace kinevox {

struct AttentionConfig {
  int width;
  int heads;
  int kv_heads;
  int head_dim;
  double rope_theta;
  bool qkv_biases = false;  // Qwen2 has them.
  bool head_norms = false;  // Qwen3 normalises each query and key head before rotating it.
  float eps = 0;            // Of those norms.
  int window = 0;           // How many positions a query sees; 0 for all.
};

// Reads hidden_size, num_attention_heads, num_key_value_heads, head_dim and rope_theta, as transformers names them.
AttentionConfig parse_attention_config(const Config& config);

// Causal self-attention with RoPE and grouped queries, from q_proj, k_proj, v_proj and o_proj.
class Attention {
 public:
  // `gain` is the weight of the norm before it, as Weights::matrix takes it.
  Attention(const Weights& w, const AttentionConfig& c, const Tensor& gain = {});

  // Room for `capacity` positions of each sequence. Their heads lie one after another.
  KeysAndValues make_past(int capacity, int sequences = 1) const;

  // [time, width] in and out, for the positions from `start` on. `before` is fused into the first product and `after`
  // into the last. If `start` has several entries, the rows are those of as many sequences, in equal shares.
  Tensor operator()(const Tensor& x, const Tensor& start, KeysAndValues& past, const Fusion& before = {},
                    const Fusion& after = {}) const;

  // The same for sequences that have a cache each, of which this is layer `layer`.
  Tensor operator()(const Tensor& x, const Sequences& sequences, int layer, const Fusion& before,
                    const Fusion& after) const;

 private:
  Tensor project(const Tensor& x, Fusion fusion) const;

  AttentionConfig config_;
  Matrix qkv_;
  Tensor qkv_bias_;
  Linear out_;
  AttentionSpec spec_;
};

}  // namespace kinevox
