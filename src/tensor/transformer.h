// The operations of a transformer that sees its whole sequence at once. Tokens are [tokens, width], float32 or bf16,
// and a result has the type of the first argument. Each is one pass over the tokens, with its arithmetic in float32.
// A slice of the columns of a wider tensor is read in place.
#pragma once

#include "tensor/tensor.h"

namespace kinevox {

struct AttentionOptions {
  int heads = 0;        // Of the queries. Keys and values may have fewer, each shared by consecutive query heads.
  bool causal = false;  // Needs as many queries as keys.
  float scale = 0;      // 0 for 1 / sqrt(head_dim).
};

// q [queries, heads · head_dim] and k, v [keys, kv_heads · head_dim] to [queries, heads · head_dim].
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options);

// Tokens have few distinct timesteps, so what depends on the timestep is a small table [levels, width], best given in
// float32, and `levels` (int32 [tokens]) holds each token's row of it. With `levels` absent, the table has one row.
struct Modulation {
  Tensor scale;
  Tensor shift;
  Tensor levels;
};

enum class Norm { none, rms, layer };  // Weightless.

// norm(x) · (1 + scale) + shift
Tensor modulate(const Tensor& x, const Modulation& modulation, Norm norm, float eps);

// x + y · gate, where `gate` and `levels` are as in a Modulation.
Tensor add_gated(const Tensor& x, const Tensor& y, const Tensor& gate, const Tensor& levels);

// Angles for RoPE, as two tables [tokens, heads · head_dim / 2] of the tokens' type. Each head has its own, and its
// element i turns with its element i + head_dim / 2.
struct Rotation {
  Tensor cos;
  Tensor sin;
  int heads = 0;
};

// An rms_norm with `weight` [width] across all heads, and then `rotation`, unless its tables are absent.
Tensor norm_and_rotate(const Tensor& x, const Tensor& weight, float eps, const Rotation& rotation);

// Each head of x times 2 · sigmoid of its entry in `logits` [tokens, heads].
Tensor gate_heads(const Tensor& x, const Tensor& logits);

}  // namespace kinevox
