// The operations of autoregressive decoding. Positions and random draws are tensors, so that a Replay can record a
// step.
#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace kinevox {

// One layer's past, each [sequences · kv_heads, capacity, head_dim].
struct KeysAndValues {
  Tensor keys;
  Tensor values;
  int sequences = 1;
};

// One entry for each layer. A copy may share its memory, so only one of the two may be written.
using KvCache = std::vector<KeysAndValues>;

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

// Sequences that advance together, each in a cache of its own, of any capacity. A recorded step finds them through a
// table, so they may come and go, and their caches may move, between its runs.
class Sequences {
 public:
  struct Member {
    KvCache* cache;  // Of one sequence. It is written, and must stay until the step has run.
    int start;       // The first new position.
  };

  // Places for `count` sequences, which each have `time` new positions in a step.
  Sequences(int count, int time) : count_(count), time_(time) {}

  // Before each step, and outside it. There is at least one member, with room for its new positions. The places after
  // the last are padding.
  void assign(std::vector<Member> members);

  int count() const { return count_; }
  int time() const { return time_; }
  const std::vector<Member>& members() const { return members_; }
  const Tensor& table() const { return table_; }  // The engine's own.

 private:
  int count_, time_;
  std::vector<Member> members_;
  Tensor table_;
};

// The same attention in layer `layer` of each sequence's cache. `qkv` has `time` rows for each place in turn. The rows
// of padding give zeros.
Tensor causal_attention(const Tensor& qkv, const Sequences& sequences, int layer, const AttentionSpec& spec);

struct Sampling {
  float temperature = 1;  // 0 takes the first of the largest logits.
  int top_k = 0;          // Keeps the k largest logits and their equals; 0 keeps all.
  float top_p = 1;        // Then keeps a token if those more likely than it hold less than this share.
};

// As float32 [rows, 3] on the host, so that a recorded step can be given other options.
inline Tensor sampling_table(std::span<const Sampling> rows) {
  std::vector<float> values;
  for (const Sampling& s : rows) values.insert(values.end(), {s.temperature, static_cast<float>(s.top_k), s.top_p});
  return from_floats(values, {std::ssize(rows), 3}, kHost);
}

// For each row of `logits` [rows, vocabulary], the int32 id that its draw from [0, 1) in `uniform` [rows] picks: the
// first whose running probability passes it. `options` is a sampling_table() on the same device. An id is in range
// whatever the logits hold, and depends on no other row.
Tensor sample(const Tensor& logits, const Tensor& options, const Tensor& uniform);

}  // namespace kinevox
