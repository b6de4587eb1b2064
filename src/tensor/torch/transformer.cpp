#include "tensor/transformer.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

#include "tensor/ops.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/mps_ops.h"
#include "tensor/torch/token_args.h"

namespace kinevox {
namespace {

Tensor attention_on_mps(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options) {
  const std::int64_t dim = q.size(1) / options.heads;
  const auto heads_of = [&](const Tensor& x) { return typed_like(x, q).reshape({x.size(0), -1, dim}).transpose(0, 1); };
  at::Tensor later;
  if (options.causal) {
    const at::Tensor positions = at::arange(q.size(0), unwrap(q).options().dtype(at::kFloat));
    later = positions.gt(positions.unsqueeze(1));
  }
  const double scale = options.scale == 0 ? 1 / std::sqrt(dim) : options.scale;
  return wrap(mps::attention(heads_of(q), heads_of(k), heads_of(v), later, scale));
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options) {
  const at::Tensor& queries = checked_tokens(q);
  const std::int64_t dim = options.heads > 0 ? q.size(1) / options.heads : 0;
  TORCH_CHECK(dim > 0 && q.size(1) % options.heads == 0 && checked_tokens(k).sizes() == unwrap(v).sizes() &&
                  k.size(1) % dim == 0 && q.size(1) % k.size(1) == 0 && (!options.causal || q.size(0) == k.size(0)),
              "cannot attend with ", options.heads, " heads from ", queries.sizes(), " to keys ", unwrap(k).sizes(),
              " and values ", unwrap(v).sizes());
  if (queries.is_mps()) return attention_on_mps(q, k, v, options);
  // Without a kernel for its type, libtorch would hold the whole matrix of scores.
  const bool widen = queries.is_cuda() && !cuda_module(queries.get_device()).has_bf16_attention();
  const auto heads_of = [&](const Tensor& x) {  // [1, heads, tokens, dim]
    at::Tensor heads = unwrap(x).to(widen ? at::kFloat : queries.scalar_type()).reshape({1, x.size(0), -1, dim});
    // The kernels for float32 and for the widest heads do not share keys.
    if (heads.size(2) < options.heads) heads = heads.repeat_interleave(options.heads / heads.size(2), 2);
    return (heads.stride(3) == 1 ? heads : heads.contiguous()).transpose(1, 2);
  };
  const at::Tensor out = at::scaled_dot_product_attention(
      heads_of(q), heads_of(k), heads_of(v), /*attn_mask=*/{}, /*dropout_p=*/0, options.causal,
      options.scale == 0 ? std::nullopt : std::optional<double>(options.scale));
  return wrap(out.transpose(1, 2).reshape(queries.sizes()).to(queries.scalar_type()));
}

Tensor modulate(const Tensor& x, const Modulation& modulation, Norm norm, float eps) {
  const at::Tensor& tokens = checked_tokens(x);
  const LevelTable scale(modulation.scale, modulation.levels, tokens);
  const LevelTable shift(modulation.shift, modulation.levels, tokens);
  if (!suits_row_kernel(tokens)) {
    Tensor y = cast(x, DType::f32);
    if (norm != Norm::none) y = norm == Norm::rms ? rms_norm(y, {}, eps) : layer_norm(y, {}, {}, eps);
    return wrap(shift.per_token().addcmul(unwrap(y), scale.per_token().add(1)).to(tokens.scalar_type()));
  }
  const at::Tensor input = in_packs(tokens);
  const at::Tensor out = tokens.new_empty(tokens.sizes());
  cuda_module(tokens.get_device())
      .run(cuda::ModulateArgs{.x = tokens_of(input),
                              .scale = scale.view(),
                              .shift = shift.view(),
                              .centre = norm == Norm::layer,
                              .normalize = norm != Norm::none,
                              .eps = eps,
                              .out = out.data_ptr()});
  return wrap(out);
}

Tensor add_gated(const Tensor& x, const Tensor& y, const Tensor& gate, const Tensor& levels) {
  const at::Tensor& tokens = checked_tokens(x);
  expect(unwrap(y), tokens.sizes(), tokens.device(), "what is added");
  const LevelTable table(gate, levels, tokens);
  if (!suits_packs(tokens)) {
    return wrap(tokens.to(at::kFloat).addcmul(unwrap(y).to(at::kFloat), table.per_token()).to(tokens.scalar_type()));
  }
  const at::Tensor input = in_packs(tokens);
  const at::Tensor added = in_packs(typed_like(y, x));
  const at::Tensor out = tokens.new_empty(tokens.sizes());
  cuda_module(tokens.get_device())
      .run(cuda::AddGatedArgs{
          .x = tokens_of(input), .y = tokens_of(added), .gate = table.view(), .out = out.data_ptr()});
  return wrap(out);
}

Tensor norm_and_rotate(const Tensor& x, const Tensor& weight, float eps, const Rotation& rotation) {
  const at::Tensor& tokens = checked_tokens(x);
  const std::int64_t count = tokens.size(0);
  const std::int64_t width = tokens.size(1);
  const int heads = rotation.cos ? rotation.heads : 1;
  expect(unwrap(weight), {width}, tokens.device(), "the norm's weight");
  if (rotation.cos) {
    TORCH_CHECK(heads > 0 && width / 2 % heads == 0, "cannot rotate ", tokens.sizes(), " in ", heads, " heads");
    expect(unwrap(rotation.cos), {count, width / 2}, tokens.device(), "the cosines");
    expect(unwrap(rotation.sin), {count, width / 2}, tokens.device(), "the sines");
  }
  const int head_dim = static_cast<int>(width / heads);
  if (!suits_row_kernel(tokens) || head_dim % (2 * cuda::kPack) != 0) {
    const Tensor normed = rms_norm(cast(x, DType::f32), weight, eps);
    if (!rotation.cos) return cast(normed, x.dtype());
    const Tensor halves = reshape(normed, {count, heads, 2, head_dim / 2});
    const Tensor front = slice(halves, 2, 0, 1);
    const Tensor back = slice(halves, 2, 1, 2);
    const Tensor cos = reshape(rotation.cos, front.shape());
    const Tensor sin = reshape(rotation.sin, front.shape());
    return cast(reshape(concat({front * cos - back * sin, back * cos + front * sin}, 2), x.shape()), x.dtype());
  }
  const at::Tensor input = in_packs(tokens);
  const at::Tensor gains = dense_packs(typed_like(weight, x));
  const at::Tensor cos = dense_packs(typed_like(rotation.cos, x));
  const at::Tensor sin = dense_packs(typed_like(rotation.sin, x));
  const at::Tensor out = tokens.new_empty(tokens.sizes());
  cuda_module(tokens.get_device())
      .run(cuda::RotateArgs{.x = tokens_of(input),
                            .weight = gains.const_data_ptr(),
                            .cos = data_or_null(cos),
                            .sin = data_or_null(sin),
                            .head_dim = head_dim,
                            .eps = eps,
                            .out = out.data_ptr()});
  return wrap(out);
}

Tensor gate_heads(const Tensor& x, const Tensor& logits) {
  const at::Tensor& tokens = checked_tokens(x);
  const int head_dim = gated_head_dim(tokens, logits);
  if (!suits_packs(tokens) || head_dim % cuda::kPack != 0) {
    const at::Tensor gates = unwrap(logits).to(at::kFloat).sigmoid().mul_(2).unsqueeze(2);
    return wrap(tokens.reshape({tokens.size(0), -1, head_dim}).mul(gates).flatten(1).to(tokens.scalar_type()));
  }
  const at::Tensor input = in_packs(tokens);
  at::Tensor gates = typed_like(logits, x);
  if (gates.stride(1) != 1) gates = gates.contiguous();
  const at::Tensor out = tokens.new_empty(tokens.sizes());
  cuda_module(tokens.get_device())
      .run(cuda::GateHeadsArgs{
          .x = tokens_of(input), .gates = {gates.const_data_ptr(), gates.stride(0), head_dim}, .out = out.data_ptr()});
  return wrap(out);
}

}  // namespace kinevox
