#pragma once

namespace kinevox {

// One sequence's cache in one layer, each [kv_heads, capacity, head_dim]. Padding has no keys.
struct SequencePast {
  float* keys;
  float* values;
  int capacity;
  int start;
};

// The arguments of `causal_attention`, which explains them, as contiguous memory on the kernel's device.
struct AttentionArgs {
  const float* qkv;           // `time` rows for each sequence in turn.
  const SequencePast* pasts;  // One for each sequence; or null, and they lie one after another in the next three.
  const int* start;
  float* keys;
  float* values;
  float* out;
  const float* frequencies;
  const float* q_norm;  // Or null, with the next.
  const float* k_norm;
  float eps;
  int sequences, time, heads, kv_heads, head_dim, capacity, window;
};

}  // namespace kinevox
