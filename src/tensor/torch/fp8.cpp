#include "tensor/fp8.h"

#include <ATen/ops/_scaled_mm.h>
#include <ATen/ops/arange.h>

#include <limits>

#include "tensor/ops.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/token_args.h"

namespace kinevox {
namespace {

static_assert(Fp8::kLargest == cuda::kLargestFp8);

constexpr at::ScalarType kE4M3 = at::kFloat8_e4m3fn;

// Runs a kernel that rounds `x`. `args` is whole but for its input and its output.
template <class Args>
Fp8 rounded_by(Args args, const at::Tensor& x, cuda::Fp8Rows Args::*out) {
  const at::Tensor input = in_packs(x);
  const at::Tensor codes = x.new_empty(x.sizes(), at::kByte);
  const at::Tensor scales = x.new_empty({x.size(0)}, at::kFloat);
  args.x = tokens_of(input);
  args.*out = {codes.data_ptr<std::uint8_t>(), scales.data_ptr<float>()};
  cuda_module(x.get_device()).run(args);
  return {wrap(codes), wrap(scales)};
}

const at::Tensor& checked_codes(const Fp8& x) {
  const at::Tensor& codes = checked_tokens(x.codes);
  expect(unwrap(x.scales), {codes.size(0)}, codes.device(), "an fp8 matrix's scales");
  TORCH_CHECK(x.codes.dtype() == DType::u8 && x.scales.dtype() == DType::f32, "an fp8 matrix has other types");
  return codes;
}

}  // namespace

bool multiplies_fp8(Device device) {
  return device.kind == Device::Kind::cuda ? cuda_module(device.index).has_fp8_products() : device == kHost;
}

Fp8 to_fp8(const Tensor& x) {
  const at::Tensor& rows = checked_tokens(x);
  if (suits_row_kernel(rows)) return rounded_by(cuda::ToFp8Args{}, rows, &cuda::ToFp8Args::out);
  const at::Tensor values = (rows.is_mps() ? rows.cpu() : rows).to(at::kFloat);  // MPS has no fp8 type.
  const at::Tensor scales = values.abs().amax(1).div_(Fp8::kLargest).clamp_min_(std::numeric_limits<float>::min());
  const at::Tensor codes = values.div(scales.unsqueeze(1)).to(kE4M3).view(at::kByte);
  return {to_device(wrap(codes), x.device()), to_device(wrap(scales), x.device())};
}

Tensor from_fp8(const Fp8& x, DType dtype) {
  const at::Tensor codes = dense_packs(checked_codes(x));
  const at::Tensor scales = unwrap(x.scales).contiguous();
  if (codes.is_cuda() && codes.numel() > 0 && codes.size(1) % cuda::kPack == 0 && dtype != DType::f16) {
    const at::Tensor out = codes.new_empty(codes.sizes(), to_torch(dtype));
    cuda_module(codes.get_device())
        .run(cuda::WidenArgs{.codes = codes.const_data_ptr(),
                             .count = codes.numel(),
                             .row_scales = scales.const_data_ptr<float>(),
                             .width = static_cast<int>(codes.size(1)),
                             .bf16 = dtype == DType::bf16,
                             .out = out.data_ptr()});
    return wrap(out);
  }
  at::Tensor values;
  if (codes.is_mps()) {
    const at::Tensor table = at::arange(256, at::kInt).to(at::kByte).view(kE4M3).to(at::kFloat).to(codes.device());
    values = table.index_select(0, codes.flatten().to(at::kInt)).view_as(codes);
  } else {
    values = codes.view(kE4M3).to(at::kFloat);
  }
  return cast(wrap(values.mul_(scales.unsqueeze(1))), dtype);
}

Fp8 modulate_to_fp8(const Tensor& x, const Modulation& modulation, Norm norm, float eps) {
  const at::Tensor& tokens = checked_tokens(x);
  if (!suits_row_kernel(tokens)) return to_fp8(modulate(cast(x, DType::f32), modulation, norm, eps));
  const LevelTable scale(modulation.scale, modulation.levels, tokens);
  const LevelTable shift(modulation.shift, modulation.levels, tokens);
  const cuda::ModulateArgs args{.scale = scale.view(),
                                .shift = shift.view(),
                                .centre = norm == Norm::layer,
                                .normalize = norm != Norm::none,
                                .eps = eps};
  return rounded_by(args, tokens, &cuda::ModulateArgs::rounded);
}

Fp8 gate_heads_to_fp8(const Tensor& x, const Tensor& logits) {
  const at::Tensor& tokens = checked_tokens(x);
  const int head_dim = gated_head_dim(tokens, logits);
  if (!suits_row_kernel(tokens) || head_dim % cuda::kPack != 0) return to_fp8(gate_heads(cast(x, DType::f32), logits));
  const at::Tensor gates = typed_like(logits, x).contiguous();
  return rounded_by(cuda::ToFp8Args{.gates = {gates.const_data_ptr(), gates.size(1), head_dim}}, tokens,
                    &cuda::ToFp8Args::out);
}

Fp8 gelu_tanh_to_fp8(const Tensor& x) {
  const at::Tensor& tokens = checked_tokens(x);
  if (!suits_row_kernel(tokens)) return to_fp8(gelu_tanh(cast(x, DType::f32)));
  return rounded_by(cuda::ToFp8Args{.gelu = true}, tokens, &cuda::ToFp8Args::out);
}

Tensor linear(const Fp8& x, const Fp8& weight, const Tensor& bias, DType dtype) {
  const at::Tensor& tokens = checked_codes(x);
  const at::Tensor& codes = checked_codes(weight);
  constexpr int kTile = 16;
  if (!codes.is_cuda() || dtype != DType::bf16 || codes.size(0) % kTile != 0 || codes.size(1) % kTile != 0 ||
      !multiplies_fp8(weight.codes.device())) {
    const Tensor y = matmul(from_fp8(x, DType::f32), transpose(from_fp8(weight, DType::f32), 0, 1));
    return cast(bias ? y + bias : y, dtype);
  }
  // As in Lightricks' code, the tensor cores' partial sums are not widened on the way.
  return wrap(at::_scaled_mm(dense_packs(tokens).view(kE4M3), dense_packs(codes).view(kE4M3).t(),
                             dense_packs(unwrap(x.scales)).unsqueeze(1),
                             dense_packs(unwrap(weight.scales)).unsqueeze(0),
                             bias ? std::optional(dense_packs(unwrap(bias).to(at::kBFloat16))) : std::nullopt,
                             /*scale_result=*/std::nullopt, at::kBFloat16, /*use_fast_accum=*/true));
}

}  // namespace kinevox
