#include <ATen/ops/empty.h>

#include <optional>

#include "tensor/half_twin.h"
#include "tensor/kernels/cpu/shorts.h"
#include "tensor/torch/bridge.h"
#include "tensor/transformer.h"

namespace kinevox {
namespace {

// Null where there are none.
const cpu::ShortKernels* kernels_on(Device device) {
  return device == kHost ? cpu::short_kernels(cpu_kernels()) : nullptr;
}

// Float32 [rows, columns] on the host. A slice of the columns of a wider tensor is read in place.
class Rows {
 public:
  Rows(const Tensor& x, std::int64_t columns) : value_(unwrap(x)) {
    TORCH_CHECK(value_.is_cpu() && value_.scalar_type() == at::kFloat && value_.dim() == 2 && value_.size(1) == columns,
                "expected float32 rows of ", columns, " on the host, not ", value_.scalar_type(), " ", value_.sizes());
    if (value_.stride(1) != 1) value_ = value_.contiguous();
  }

  cpu::FloatRows view() const {
    return {value_.const_data_ptr<float>(), static_cast<int>(value_.size(0)), static_cast<int>(value_.size(1)),
            value_.stride(0)};
  }

 private:
  at::Tensor value_;
};

Tensor multiply(const cpu::FloatWindows& x, const cpu::ShortPanels& w, const HalfFusion& fusion) {
  const at::Tensor out = at::empty({x.steps.rows, w.out()}, at::kFloat);
  const KernelInput bias(fusion.bias, {w.out()}, at::kCPU, "the bias");
  const KernelInput residual(fusion.residual, out.sizes(), at::kCPU, "the residual");
  w.multiply(x, {.bias = bias.data(), .gelu = fusion.gelu, .residual = residual.data()}, out.data_ptr<float>());
  return wrap(out);
}

}  // namespace

struct HalfMatrix::Impl {
  std::optional<cpu::ShortPanels> panels;  // Or else
  std::optional<Matrix> plain;
  int taps = 1;
};

struct HalfMemory::Impl {
  std::optional<cpu::ShortMemory> shorts;  // Or else
  Tensor keys, values;
  int heads = 0;
};

HalfMatrix::HalfMatrix(const Tensor& weight, Device device) {
  Impl w;
  if (const cpu::ShortKernels* kernels = kernels_on(device)) {
    const Tensor rows = reshape(cast(weight, DType::f32), {weight.size(0), -1});
    w.panels.emplace(Rows(rows, rows.size(1)).view(), *kernels);
    w.taps = static_cast<int>(rows.size(1) / weight.size(-1));
  } else {
    w.plain.emplace(weight, device);
  }
  impl_ = std::make_shared<Impl>(std::move(w));
}

Tensor HalfMatrix::operator()(const Tensor& x, const HalfFusion& fusion) const {
  TORCH_CHECK(!fusion.gelu || !fusion.residual, "a product takes a GELU or a residual, and not both");
  if (impl_->plain) return plain_product(x, *impl_->plain, fusion);
  return multiply({Rows(x, impl_->panels->in()).view()}, *impl_->panels, fusion);
}

Tensor HalfMatrix::convolve(const Tensor& x, const Window& window, const Fusion& fusion) const {
  if (impl_->plain) return conv1d(x, *impl_->plain, window, fusion);
  TORCH_CHECK(!fusion.norm && fusion.input_slope == 1 && !fusion.gelu && !fusion.gated,
              "a convolution in half precision takes only a bias and a residual");
  const bool is_padded = window.pad_before + window.pad_after > 0;
  const Rows input(is_padded ? pad(x, 0, window.pad_before, window.pad_after) : x, impl_->panels->in() / impl_->taps);
  const cpu::FloatRows steps = input.view();
  const int room = steps.rows - window.dilation * (impl_->taps - 1);
  TORCH_CHECK(room >= 0, "a convolution of ", impl_->taps, " taps was given only ", steps.rows, " steps");
  const cpu::FloatRows starts{steps.data, (room + window.stride - 1) / window.stride, steps.columns,
                              steps.stride * window.stride};
  return multiply({.steps = starts, .taps = impl_->taps, .tap_stride = steps.stride * window.dilation}, *impl_->panels,
                  {.bias = fusion.bias, .residual = fusion.residual});
}

HalfMemory::HalfMemory(const Tensor& keys, const Tensor& values, int heads) {
  TORCH_CHECK(heads > 0 && keys.size(0) > 0 && keys.size(1) % heads == 0 && keys.shape() == values.shape(),
              "cannot attend with ", heads, " heads to keys ", unwrap(keys).sizes(), " and values ",
              unwrap(values).sizes());
  Impl memory;
  if (const cpu::ShortKernels* kernels = kernels_on(keys.device())) {
    memory.shorts.emplace(Rows(keys, keys.size(1)).view(), Rows(values, keys.size(1)).view(), heads, *kernels);
  } else {
    memory = {.keys = keys, .values = values, .heads = heads};
  }
  impl_ = std::make_shared<Impl>(std::move(memory));
}

Tensor HalfMemory::operator()(const Tensor& queries) const {
  if (!impl_->shorts) return attention(queries, impl_->keys, impl_->values, {.heads = impl_->heads});
  const at::Tensor out = at::empty(queries.shape(), at::kFloat);
  impl_->shorts->attend(Rows(queries, impl_->shorts->width()).view(), out.data_ptr<float>());
  return wrap(out);
}

}  // namespace kinevox
