#include "models/vits/attention.h"

#include <cmath>

#include "models/vits/layers.h"

namespace kinevox::vits {
namespace {

// [heads, time, offsets] to [heads, time, time], where offset r of row i lands in column i + r − window. Reading a
// matrix in rows that are one shorter than its own moves each row one further to the right than the last.
Tensor offsets_to_positions(const Tensor& x, int window) {
  const std::int64_t heads = x.size(0), time = x.size(1), row = time + 2 * window;
  const Tensor flat = reshape(pad(x, 2, 0, time), {heads, time * (row + 1)});
  return slice(reshape(slice(flat, 1, 0, time * row), {heads, time, row}), 2, window, window + time);
}

// The other way, with rows that are one longer: the band of x around its diagonal.
Tensor positions_to_offsets(const Tensor& x, int window) {
  const std::int64_t heads = x.size(0), time = x.size(1), row = time + 2 * window;
  const Tensor flat = reshape(pad(x, 2, window, window), {heads, time * row});
  return slice(reshape(pad(flat, 1, 0, time), {heads, time, row + 1}), 2, 0, 2 * window + 1);
}

}  // namespace

RelativeAttention::RelativeAttention(const Weights& w, int width)
    : window_(axis_size(w, "emb_rel_k", 1) / 2),
      head_dim_(axis_size(w, "emb_rel_k", 2)),
      q_(w / "conv_q", {.in = width, .out = width}),
      k_(w / "conv_k", {.in = width, .out = width}),
      v_(w / "conv_v", {.in = width, .out = width}),
      out_(w / "conv_o", {.in = width, .out = width}),
      offset_keys_(w.tensor("emb_rel_k", {1, 2 * window_ + 1, head_dim_})),
      offset_values_(w.tensor("emb_rel_v", {1, 2 * window_ + 1, head_dim_})) {
  if (width % head_dim_ != 0) throw w.unfit("emb_rel_k", "for heads that do not divide the layer's width");
}

Tensor RelativeAttention::split_heads(const Tensor& x) const {
  return transpose(reshape(x, {x.size(0), -1, head_dim_}), 0, 1);
}

Tensor RelativeAttention::operator()(const Tensor& x) const {
  const Tensor q = split_heads(q_(x) * (1 / std::sqrt(static_cast<float>(head_dim_))));
  const Tensor by_content = matmul(q, transpose(split_heads(k_(x)), 1, 2));
  const Tensor by_offset = matmul(q, transpose(offset_keys_, 1, 2));
  const Tensor p = softmax(by_content + offsets_to_positions(by_offset, window_), -1);
  const Tensor heads = matmul(p, split_heads(v_(x))) + matmul(positions_to_offsets(p, window_), offset_values_);
  return out_(reshape(transpose(heads, 0, 1), x.shape()), {.residual = x});
}

}  // namespace kinevox::vits
