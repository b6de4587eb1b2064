// The operations of autoregressive decoding. Positions and random draws are tensors, so that a Replay can record a
// step.
#pragma once

#include "tensor/tensor.h"

namespace kinevox {

// One layer's past, each [sequences · kv_heads, capacity, head_dim].
struct KeysAndValues {
  Tensor keys;
  Tensor values;
  int sequences = 1;
};

// Makes `known` the first positions of `past`. It may be shorter, of another type and on the host.
void restore(KeysAndValues& past, const KeysAndValues& known);

struct AttentionSpec {
  static constexpr int kMaxHeadDim = 256;

  Tensor frequencies;  // [head_dim / 2] radians per position. RoPE pairs the two halves of a head.
  Tensor q_norm;       // Weights [head_dim] of an rms_norm on each head before it is rotated; both or neither.
  Tensor k_norm;
  float eps = 0;
  int window = 0;  // How many positions a query sees, its own among them; 0 for all.
};

// Causal attention for the positions from `start` (int32 [1]) on, whose keys and values it first writes into `past`.
// `qkv` is [time, (heads + 2 · kv_heads) · head_dim], and the result is [time, heads · head_dim]. head_dim is a
// multiple of 4. With more entries in `start`, the rows go in equal shares to the first so many sequences of `past`.
Tensor causal_attention(const Tensor& qkv, const Tensor& start, KeysAndValues& past, const AttentionSpec& spec);

struct Sampling {
  float temperature = 1;  // 0 takes the first of the largest logits.
  int top_k = 0;          // Keeps the k largest logits and their equals; 0 keeps all.
  float top_p = 1;        // Then keeps a token if those more likely than it hold less than this share.
};

// The int32 [1] id that `uniform` [1], a draw from [0, 1), picks from `logits` [1, vocabulary]: the first whose running
// probability passes it. The id is in range whatever the logits hold.
Tensor sample(const Tensor& logits, const Sampling& sampling, const Tensor& uniform);

}  // namespace kinevox
