#include "tensor/volume.h"

#include <ATen/ops/conv3d.h>

#include "tensor/ops.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/packs.h"

namespace kinevox {

struct Filter::Impl {
  at::Tensor weight;  // [out, in, frames, height, width], laid out by for_convolution().
  at::Tensor bias;    // [out]
};

namespace {

const at::Tensor& checked_volume(const Tensor& x) {
  TORCH_CHECK(unwrap(x).dim() == 4, "a volume is [frames, height, width, channels], not ", unwrap(x).sizes());
  return unwrap(x);
}

// From five axes with the channels last, to PyTorch's order of them. They stay last in memory, except on MPS, which
// convolves only with the channels first.
at::Tensor for_convolution(const at::Tensor& x) {
  const Shape order = {0, 4, 1, 2, 3};
  return x.is_mps() ? x.permute(order).clone(at::MemoryFormat::Contiguous) : x.contiguous().permute(order);
}

}  // namespace

Filter::Filter(const Tensor& weight, const Tensor& bias, DType dtype, Device device) {
  const at::Tensor taps = unwrap(weight).dim() == 4 ? unwrap(weight).unsqueeze(2) : unwrap(weight);
  TORCH_CHECK(taps.dim() == 5, "cannot make a filter from ", taps.sizes());
  // A CPU without bf16 instructions convolves a hundred times as fast in float32.
  const at::ScalarType type = device == kHost ? at::kFloat : to_torch(dtype);
  const at::Tensor placed = placed_on(taps, to_torch(device)).to(type);
  Impl filter{
      .weight = for_convolution(placed.permute({0, 2, 3, 4, 1})),
      .bias = bias ? dense_packs(placed_on(unwrap(bias), placed.device()).to(type)) : placed.new_zeros({taps.size(0)})};
  expect(filter.bias, {taps.size(0)}, placed.device(), "the bias");
  impl_ = std::make_shared<Impl>(std::move(filter));
}

Tensor conv3d(const Tensor& x, const Filter& filter, const Sweep& sweep, const Tensor& residual) {
  const auto& [weight, bias] = filter.impl();
  const auto wide = [](const std::array<int, 3>& axes) { return Shape(axes.begin(), axes.end()); };
  at::Tensor out = for_convolution(checked_volume(x).to(weight.scalar_type()).unsqueeze(0));
  out = at::conv3d(out, weight, /*bias=*/{}, wide(sweep.stride), wide(sweep.padding));
  out = out.squeeze(0).permute({1, 2, 3, 0}).contiguous();
  if (residual) expect(unwrap(residual), out.sizes(), out.device(), "the residual");
  if (suits_packs(out)) {
    const at::Tensor added = residual ? dense_packs(unwrap(residual).to(out.scalar_type())) : at::Tensor();
    cuda_module(out.get_device())
        .run(cuda::AddBiasArgs{.x = tokens_of(out.flatten(0, 2)),
                               .bias = bias.const_data_ptr(),
                               .residual = data_or_null(added),
                               .out = out.data_ptr()});
  } else {
    out.add_(bias);
    if (residual) out.add_(unwrap(residual));
  }
  return cast(wrap(out), x.dtype());
}

Tensor pixel_norm_silu(const Tensor& x, float eps, int before, int after) {
  const at::Tensor& volume = checked_volume(x);
  TORCH_CHECK(before >= 0 && after >= 0, "cannot repeat frames ", before, " and ", after, " times");
  if (!suits_packs(volume)) {
    const Tensor y = cast(silu(rms_norm(cast(x, DType::f32), {}, eps)), x.dtype());
    return before + after == 0 ? y : pad(y, 0, before, after, Padding::replicate);
  }
  const at::Tensor pixels = in_packs(volume.flatten(0, 2));
  const at::Tensor out = volume.new_empty({before + x.size(0) + after, x.size(1), x.size(2), x.size(3)});
  cuda_module(volume.get_device())
      .run(cuda::PixelNormArgs{.x = tokens_of(pixels),
                               .frame_pixels = x.size(1) * x.size(2),
                               .before = before,
                               .after = after,
                               .eps = eps,
                               .out = out.data_ptr()});
  return wrap(out);
}

Tensor group_norm(const Tensor& x, int groups, const Tensor& weight, const Tensor& bias, float eps) {
  const std::int64_t channels = x.size(-1);
  TORCH_CHECK(groups > 0 && channels % groups == 0, "cannot normalise ", unwrap(x).sizes(), " in ", groups, " groups");
  const at::Tensor grouped = unwrap(x).to(at::kFloat).reshape({-1, groups, channels / groups});
  const Shape within = {0, 2};
  const at::Tensor centred = grouped.sub(grouped.mean(within, /*keepdim=*/true));
  const at::Tensor gain = centred.square().mean(within, /*keepdim=*/true).add_(eps).rsqrt_();
  const at::Tensor normed = centred.mul_(gain).reshape(unwrap(x).sizes());
  return cast(wrap(normed.mul_(unwrap(weight)).add_(unwrap(bias))), x.dtype());
}

}  // namespace kinevox
