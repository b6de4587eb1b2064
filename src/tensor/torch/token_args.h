// The checked arguments that the operations of tensor/transformer.h share with their forms that round to fp8.
#pragma once

#include "tensor/torch/packs.h"
#include "tensor/transformer.h"

namespace kinevox {

inline const at::Tensor& checked_tokens(const Tensor& x) {
  TORCH_CHECK(unwrap(x).dim() == 2, "tokens must be a matrix, not ", unwrap(x).sizes());
  return unwrap(x);
}

// Whether a kernel can hold a whole token in registers.
inline bool suits_row_kernel(const at::Tensor& x) {
  return suits_packs(x, 2 * cuda::kPack) && x.size(1) <= cuda::kMostNormWidth;
}

// A table by timestep, checked against the tokens that it serves.
class LevelTable {
 public:
  LevelTable(const Tensor& table, const Tensor& levels, const at::Tensor& x) {
    expect(unwrap(table), {levels ? table.size(0) : 1, x.size(1)}, x.device(), "a table by timestep");
    table_ = in_packs(unwrap(table).to(at::kFloat));
    if (!levels) return;
    expect(unwrap(levels), {x.size(0)}, x.device(), "the tokens' levels");
    levels_ = unwrap(levels).contiguous();
  }

  at::Tensor per_token() const { return levels_.defined() ? table_.index_select(0, levels_) : table_; }

  cuda::Table view() const {
    return {.data = table_.const_data_ptr<float>(),
            .stride = table_.stride(0),
            .rows = static_cast<int>(table_.size(0)),
            .levels = levels_.defined() ? levels_.const_data_ptr<int>() : nullptr};
  }

 private:
  at::Tensor table_, levels_;
};

// The width of the heads that `logits` gate.
inline int gated_head_dim(const at::Tensor& tokens, const Tensor& logits) {
  const std::int64_t heads = logits.size(-1);
  expect(unwrap(logits), {tokens.size(0), heads}, tokens.device(), "the gates' logits");
  TORCH_CHECK(heads > 0 && tokens.size(1) % heads == 0, "cannot gate ", tokens.sizes(), " in ", heads, " heads");
  return static_cast<int>(tokens.size(1) / heads);
}

}  // namespace kinevox
