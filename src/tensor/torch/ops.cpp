#include "tensor/ops.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>

#include <algorithm>
#include <cmath>

#include "tensor/kernels/cpu/threads.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/mps_ops.h"

namespace kinevox {

Tensor reshape(const Tensor& x, const Shape& shape) { return wrap(unwrap(x).reshape(shape)); }

Tensor transpose(const Tensor& x, int a, int b) { return wrap(unwrap(x).transpose(a, b)); }

Tensor permute(const Tensor& x, const std::vector<std::int64_t>& axes) { return wrap(unwrap(x).permute(axes)); }

Tensor broadcast(const Tensor& x, const Shape& shape) { return wrap(unwrap(x).expand(shape)); }

Tensor repeat(const Tensor& x, int axis, std::int64_t times) { return wrap(unwrap(x).repeat_interleave(times, axis)); }

Tensor slice(const Tensor& x, int axis, std::int64_t begin, std::int64_t end) {
  TORCH_CHECK(0 <= begin && begin <= end && end <= x.size(axis), "cannot slice [", begin, ", ", end, ") from axis ",
              axis, " of ", unwrap(x).sizes());
  return wrap(unwrap(x).slice(axis, begin, end));
}

Tensor concat(const std::vector<Tensor>& parts, int axis) {
  if (parts.size() == 1) return parts.front();
  std::vector<at::Tensor> values;
  values.reserve(parts.size());
  for (const Tensor& part : parts) values.push_back(unwrap(part));
  return wrap(at::cat(values, axis));
}

Tensor flip(const Tensor& x, int axis) { return wrap(unwrap(x).flip(axis)); }

Tensor compact(const Tensor& x) { return wrap(unwrap(x).clone(at::MemoryFormat::Contiguous)); }

Tensor pad(const Tensor& x, int axis, std::int64_t before, std::int64_t after, Padding padding) {
  const std::int64_t length = x.size(axis);
  const auto margin = [&](std::int64_t count, bool at_end) {
    Shape shape = x.shape();
    shape[at::maybe_wrap_dim(axis, unwrap(x).dim())] = count;
    if (padding == Padding::zeros) return wrap(unwrap(x).new_zeros(shape));
    if (padding == Padding::replicate) return wrap(unwrap(x).narrow(axis, at_end ? length - 1 : 0, 1).expand(shape));
    const std::int64_t begin = at_end ? length - 1 - count : 1;
    return flip(slice(x, axis, begin, begin + count), axis);
  };
  return concat({margin(before, /*at_end=*/false), x, margin(after, /*at_end=*/true)}, axis);
}

Tensor take_rows(const Tensor& table, const Tensor& ids) {
  const at::Tensor& rows = unwrap(table);
  TORCH_CHECK(rows.dim() == 2 && unwrap(ids).dim() == 1 && table.device() == ids.device(),
              "take_rows needs a matrix and a vector on one device, not ", rows.sizes(), " and ", unwrap(ids).sizes());
  if (!rows.is_cuda() || !rows.is_contiguous() || table.dtype() == DType::f16 || ids.size(0) == 0) {
    return wrap(rows.index_select(0, unwrap(ids)).to(at::kFloat));
  }
  const at::Tensor list = unwrap(ids).contiguous();
  const at::Tensor out = at::empty({list.size(0), rows.size(1)}, rows.options().dtype(at::kFloat));
  cuda_module(rows.get_device())
      .run(cuda::RowsArgs{.table = rows.const_data_ptr(),
                          .format = dense_format(rows),
                          .rows = static_cast<int>(rows.size(0)),
                          .width = static_cast<int>(rows.size(1)),
                          .ids = list.const_data_ptr<int>(),
                          .count = static_cast<int>(list.size(0)),
                          .out = out.data_ptr<float>()});
  return wrap(out);
}

Tensor operator+(const Tensor& a, const Tensor& b) { return wrap(unwrap(a).add(unwrap(b))); }
Tensor operator-(const Tensor& a, const Tensor& b) { return wrap(unwrap(a).sub(unwrap(b))); }
Tensor operator*(const Tensor& a, const Tensor& b) { return wrap(unwrap(a).mul(unwrap(b))); }
Tensor operator/(const Tensor& a, const Tensor& b) { return wrap(unwrap(a).div(unwrap(b))); }
Tensor operator+(const Tensor& a, float b) { return wrap(unwrap(a).add(b)); }
Tensor operator*(const Tensor& a, float b) { return wrap(unwrap(a).mul(b)); }
Tensor maximum(const Tensor& a, float b) { return wrap(unwrap(a).clamp_min(b)); }
Tensor minimum(const Tensor& a, float b) { return wrap(unwrap(a).clamp_max(b)); }
Tensor reciprocal(const Tensor& x) { return wrap(unwrap(x).reciprocal()); }
Tensor exp(const Tensor& x) { return wrap(unwrap(x).exp()); }
Tensor log(const Tensor& x) { return wrap(unwrap(x).log()); }
Tensor sqrt(const Tensor& x) { return wrap(unwrap(x).sqrt()); }
Tensor abs(const Tensor& x) { return wrap(unwrap(x).abs()); }
Tensor sin(const Tensor& x) { return wrap(unwrap(x).sin()); }
Tensor cos(const Tensor& x) { return wrap(unwrap(x).cos()); }

Tensor relu(const Tensor& x) { return wrap(unwrap(x).relu()); }
Tensor leaky_relu(const Tensor& x, float slope) { return wrap(at::leaky_relu(unwrap(x), slope)); }
Tensor elu(const Tensor& x) { return wrap(at::elu(unwrap(x))); }
Tensor gelu(const Tensor& x) { return wrap(at::gelu(unwrap(x))); }
Tensor gelu_tanh(const Tensor& x) { return wrap(at::gelu(unwrap(x), "tanh")); }
Tensor silu(const Tensor& x) { return wrap(at::silu(unwrap(x))); }
Tensor sigmoid(const Tensor& x) { return wrap(unwrap(x).sigmoid()); }
Tensor tanh(const Tensor& x) { return wrap(unwrap(x).tanh()); }

Tensor snake(const Tensor& x, const Tensor& frequency, const Tensor& gain) {
  const at::Tensor& input = unwrap(x);
  const auto suits = [&](const Tensor& part, int rank) {
    return part.dtype() == DType::f32 && unwrap(part).dim() == rank && part.size(-1) == x.size(-1);
  };
  const bool has_kernel = suits(x, 2) && suits(frequency, 1) && suits(gain, 1) && input.numel() > 0 &&
                          (x.device() == kHost || (input.is_cuda() && x.size(1) % 4 == 0));
  if (!has_kernel) {
    at::Tensor wave = input.mul(unwrap(frequency)).sin_();
    return wrap(input.addcmul(wave.mul_(wave), unwrap(gain)));
  }
  const std::int64_t steps = x.size(0);
  const int channels = static_cast<int>(x.size(1));
  const KernelInput values(x, input.sizes(), input.device(), "the input");
  const KernelInput frequencies(frequency, {channels}, input.device(), "the frequencies");
  const KernelInput gains(gain, {channels}, input.device(), "the gains");
  const at::Tensor result = at::empty(input.sizes(), input.options());
  auto* out = result.data_ptr<float>();
  if (input.is_cuda()) {
    cuda_module(input.get_device())
        .run(cuda::SnakeArgs{.x = values.data(),
                             .frequency = frequencies.data(),
                             .gain = gains.data(),
                             .steps = steps,
                             .channels = channels,
                             .out = out});
    return wrap(result);
  }
  constexpr std::int64_t kShare = 128;  // Steps.
  cpu::parallel_for((steps + kShare - 1) / kShare, /*worth_threads=*/true, [&](std::int64_t share) {
    const std::int64_t first = share * kShare;
    cpu_kernels().snake_rows(values.data() + first * channels, static_cast<int>(std::min(kShare, steps - first)),
                             channels, frequencies.data(), gains.data(), out + first * channels);
  });
  return wrap(result);
}

Tensor sum(const Tensor& x, int axis) { return wrap(unwrap(x).sum(axis, /*keepdim=*/true)); }
Tensor mean(const Tensor& x, int axis) { return wrap(unwrap(x).mean(axis, /*keepdim=*/true)); }
Tensor softmax(const Tensor& x, int axis) { return wrap(unwrap(x).softmax(axis)); }
Tensor argmin(const Tensor& x) { return wrap(unwrap(x).argmin(-1).to(at::kInt)); }

// The extremes carry any NaN, and need no tensor of the input's size.
bool all_finite(const Tensor& x) {
  if (unwrap(x).numel() == 0) return true;
  return std::isfinite(unwrap(x).amin().item<float>()) && std::isfinite(unwrap(x).amax().item<float>());
}

Tensor to_pixels(const Tensor& x) {
  at::Tensor levels = unwrap(x).to(at::kFloat, /*non_blocking=*/false, /*copy=*/true, at::MemoryFormat::Contiguous);
  return wrap(levels.add_(1).mul_(127.5).clamp_(0, 255).round_().to(at::kByte));
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float eps) {
  return wrap(at::layer_norm(unwrap(x), {x.size(-1)}, typed_like(weight, x), typed_like(bias, x), eps));
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, float eps) {
  return wrap(at::rms_norm(unwrap(x), {x.size(-1)}, weight ? std::optional(typed_like(weight, x)) : std::nullopt, eps));
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  return wrap(unwrap(a).is_mps() ? mps::matmul(unwrap(a), unwrap(b)) : unwrap(a).matmul(unwrap(b)));
}

// A few passes over the input cost less than planning a convolution for each new length.
Tensor depthwise_conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias, int dilation, int stride) {
  const at::Tensor taps = unwrap(weight).t().contiguous();
  const std::int64_t length = x.size(0) - dilation * (taps.size(0) - 1);
  const Shape shape = {(length + stride - 1) / stride, x.size(1)};
  at::Tensor out = bias ? unwrap(bias).expand(shape).clone(at::MemoryFormat::Contiguous) : unwrap(x).new_zeros(shape);
  for (std::int64_t tap = 0; tap < taps.size(0); ++tap) {
    out.addcmul_(unwrap(x).slice(0, tap * dilation, tap * dilation + length, stride), taps[tap]);
  }
  return wrap(out);
}

}  // namespace kinevox
