#pragma once

#include "nn/conv.h"

namespace kinevox::vits {

// Self-attention with relative positions (Shaw, Uszkoreit and Vaswani, 2018). The heads share a learned key and value
// for each offset j − i within a window; beyond it those terms are zero, not clamped.
class RelativeAttention {
 public:
  RelativeAttention(const Weights& w, int width);

  // x + attention(x), for x [time, width].
  Tensor operator()(const Tensor& x) const;

 private:
  Tensor split_heads(const Tensor& x) const;

  int window_;
  int head_dim_;
  Conv1d q_, k_, v_, out_;
  Tensor offset_keys_, offset_values_;  // [1, 2 · window + 1, head_dim]
};

}  // namespace kinevox::vits
