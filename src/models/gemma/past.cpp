#include "models/gemma/past.h"

#include <limits>
#include <utility>

#include "tensor/ops.h"

namespace kinevox::gemma {
namespace {

constexpr int kNoWindow = std::numeric_limits<int>::max();

Tensor mask_for(int tokens, int window, PictureSpan picture, Device device) {
  const auto in_picture = [&](int token) { return token >= picture.first && token < picture.end; };
  std::vector<float> mask;
  mask.reserve(static_cast<std::size_t>(tokens) * tokens);
  for (int query = 0; query < tokens; ++query) {
    for (int key = 0; key < tokens; ++key) {
      const bool seen = (key <= query || (in_picture(query) && in_picture(key))) && query - key < window;
      mask.push_back(seen ? 0 : -std::numeric_limits<float>::infinity());
    }
  }
  return from_floats(mask, {tokens, tokens}, device);
}

}  // namespace

// Composed, since the fused attention takes no mask, and on CUDA would plan anew for each length.
Tensor LayerPast::attend(const Tensor& q, const Tensor& k, const Tensor& v, float scale) {
  const auto by_head = [](const Tensor& x) { return transpose(cast(x, DType::f32), 0, 1); };
  const Tensor keys = keys_ ? concat({keys_, by_head(k)}, 1) : by_head(k);
  const Tensor values = values_ ? concat({values_, by_head(v)}, 1) : by_head(v);
  const std::int64_t tokens = q.size(0), heads = q.size(1), head_dim = q.size(2), positions = keys.size(1);

  // The queries of all the heads that share a key head are rows of one product.
  const Tensor queries = reshape(by_head(q) * scale, {keys.size(0), -1, head_dim});
  Tensor scores = reshape(matmul(queries, transpose(keys, 1, 2)), {heads, tokens, positions});
  if (mask_) scores = scores + std::exchange(mask_, {});
  scores = reshape(softmax(scores, -1), {keys.size(0), -1, positions});
  const Tensor mixed = reshape(matmul(scores, values), {heads, tokens, head_dim});

  const std::int64_t oldest = std::max<std::int64_t>(0, positions - (window_ - 1));
  keys_ = slice(keys, 1, oldest, positions);
  values_ = slice(values, 1, oldest, positions);
  return cast(reshape(transpose(mixed, 0, 1), {tokens, -1}), q.dtype());
}

Past::Past(const EncoderConfig& c, int tokens, PictureSpan picture, Device device) {
  const LayerPast local(c.window, mask_for(tokens, c.window, picture, device));
  const LayerPast global(kNoWindow, mask_for(tokens, kNoWindow, picture, device));
  for (const bool is_global : c.is_global) layers.push_back(is_global ? global : local);
}

}  // namespace kinevox::gemma
