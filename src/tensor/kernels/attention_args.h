#pragma once

namespace kinevox {

// The arguments of `causal_attention`, which explains them, as contiguous memory on the kernel's device.
struct AttentionArgs {
  const float* qkv;
  const int* start;
  float* keys;
  float* values;
  float* out;
  const float* frequencies;
  const float* q_norm;  // Or null, with the next.
  const float* k_norm;
  float eps;
  int time, heads, kv_heads, head_dim, capacity, window;
};

}  // namespace kinevox
