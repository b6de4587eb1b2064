#include "tensor/transformer.h"

#include <fmt/ranges.h>
#include <mlx/fast.h>

#include <cmath>

#include "tensor/mlx/bridge.h"
#include "tensor/mlx/formula.h"

namespace kinevox {
namespace {

using Array = const mx::array&;

mx::array tokens_of(const Tensor& x) {
  require(x.shape().size() == 2, "tokens must be a matrix, not {}", shape_text(x));
  return unwrap(x);
}

void expect(const Tensor& x, const Shape& shape, const char* name) {
  require(x.shape() == shape, "{} must be [{}], not {}", name, fmt::join(shape, ", "), shape_text(x));
}

// Each token's row of a table by timestep.
mx::array per_token(const Tensor& table, const Tensor& levels, const Tensor& x) {
  expect(table, {levels ? table.size(0) : 1, x.size(1)}, "a table by timestep");
  if (!levels) return unwrap(table);
  expect(levels, {x.size(0)}, "the tokens' levels");
  return mx::take(unwrap(table), unwrap(levels), 0);
}

// What a formula holds beside its result if each token has rows of its own.
queue::Work gathered(int tables, const Tensor& levels, const Tensor& x) {
  return {.bytes = levels ? 4.0 * tables * static_cast<double>(x.size(0) * x.size(1)) : 0};
}

// For other widths of head, and on a CPU, MLX holds the whole matrix of scores, in the type of its inputs.
bool has_attention_kernel(int head_dim) { return queue::on_gpu() && (head_dim == 64 || head_dim == 128); }

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options) {
  const mx::array queries = tokens_of(q);
  const int count = queries.shape(0);
  const int dim = options.heads > 0 ? queries.shape(1) / options.heads : 0;
  require(dim > 0 && q.size(1) % options.heads == 0 && k.shape() == v.shape() && k.size(1) % dim == 0 &&
              q.size(1) % k.size(1) == 0 && (!options.causal || count == k.size(0)),
          "cannot attend with {} heads from {} to keys {} and values {}", options.heads, shape_text(q), shape_text(k),
          shape_text(v));
  const mx::Dtype type = has_attention_kernel(dim) ? queries.dtype() : mx::float32;
  const auto heads_of = [&](Array x) {  // [1, heads, tokens, dim]
    return mx::swapaxes(mx::reshape(mx::astype(x, type), {1, x.shape(0), -1, dim}), 1, 2);
  };
  const mx::array keys = heads_of(tokens_of(k));
  const mx::array values = heads_of(tokens_of(v));
  const float scale = options.scale == 0 ? 1 / std::sqrt(static_cast<float>(dim)) : options.scale;
  const double scores = 1.0 * count * keys.shape(2) * options.heads;
  const queue::Work work{.flops = 4 * scores * dim, .bytes = has_attention_kernel(dim) ? 0 : 4 * scores};
  return in_pieces(count, work, q.device(), [&](int begin, int end) {
    const int seen = options.causal ? end : keys.shape(2);  // The causal mask lines up the last query and the last key.
    const mx::array out = mx::fast::scaled_dot_product_attention(
        heads_of(part(queries, 0, begin, end)), part(keys, 2, 0, seen), part(values, 2, 0, seen), scale,
        /*window_size=*/-1, options.causal ? "causal" : "");
    return mx::astype(mx::reshape(mx::swapaxes(out, 1, 2), {end - begin, -1}), queries.dtype());
  });
}

Tensor modulate(const Tensor& x, const Modulation& modulation, Norm norm, float eps) {
  mx::array y = tokens_of(x);
  if (norm == Norm::rms) y = mx::fast::rms_norm(y, std::nullopt, eps);
  if (norm == Norm::layer) y = mx::fast::layer_norm(y, std::nullopt, std::nullopt, eps);
  const auto formula = [](Array normed, Array scale, Array shift) { return normed * (1.0F + scale) + shift; };
  return wrap(fuse(formula, y, per_token(modulation.scale, modulation.levels, x),
                   per_token(modulation.shift, modulation.levels, x)),
              x.device(), gathered(2, modulation.levels, x));
}

Tensor add_gated(const Tensor& x, const Tensor& y, const Tensor& gate, const Tensor& levels) {
  expect(y, x.shape(), "what is added");
  const auto formula = [](Array base, Array added, Array factor) { return base + added * factor; };
  return wrap(fuse(formula, tokens_of(x), unwrap(y), per_token(gate, levels, x)), x.device(), gathered(1, levels, x));
}

// fast::rope makes its angles from one position for each token, and these have three axes and differ between heads.
Tensor norm_and_rotate(const Tensor& x, const Tensor& weight, float eps, const Rotation& rotation) {
  const mx::array tokens = tokens_of(x);
  const int count = tokens.shape(0);
  const int width = tokens.shape(1);
  expect(weight, {width}, "the norm's weight");
  const mx::array normed = mx::fast::rms_norm(tokens, typed(weight, tokens.dtype()), eps);
  if (!rotation.cos) return wrap(normed, x.device());

  const int heads = rotation.heads;
  require(heads > 0 && width / 2 % heads == 0, "cannot rotate {} in {} heads", shape_text(x), heads);
  expect(rotation.cos, {count, width / 2}, "the cosines");
  expect(rotation.sin, {count, width / 2}, "the sines");
  // `first` marks the first half of a head, so that one kernel writes both.
  const auto turn = [](Array front, Array back, Array cos, Array sin, Array first) {
    return mx::where(first > 0.0F, front * cos - back * sin, front * sin + back * cos);
  };
  const mx::array halves = mx::reshape(normed, {count, heads, 2, -1});
  const auto table = [&](const Tensor& angles) { return mx::reshape(unwrap(angles), {count, heads, 1, -1}); };
  const mx::array turned = fuse(turn, part(halves, 2, 0, 1), part(halves, 2, 1, 2), table(rotation.cos),
                                table(rotation.sin), mx::array({1.0F, 0.0F}, {2, 1}));
  return wrap(mx::reshape(turned, tokens.shape()), x.device(), {.bytes = static_cast<double>(normed.nbytes())});
}

Tensor gate_heads(const Tensor& x, const Tensor& logits) {
  const mx::array tokens = tokens_of(x);
  const int heads = static_cast<int>(logits.size(-1));
  expect(logits, {x.size(0), heads}, "the gates' logits");
  require(heads > 0 && x.size(1) % heads == 0, "cannot gate {} in {} heads", shape_text(x), heads);
  const mx::array gated = fuse([](Array head, Array logit) { return head * 2.0F * mx::sigmoid(logit); },
                               mx::reshape(tokens, {tokens.shape(0), heads, -1}), mx::expand_dims(unwrap(logits), 2));
  return wrap(mx::reshape(gated, tokens.shape()), x.device());
}

}  // namespace kinevox
