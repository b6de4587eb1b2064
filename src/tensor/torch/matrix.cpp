#include "tensor/matrix.h"

#include <ATen/ops/_addmm_activation.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/empty.h>

#include <optional>

#include "tensor/kernels/cpu/product.h"
#include "tensor/kernels/cpu/quantize.h"
#include "tensor/ops.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/mps_ops.h"
#include "tensor/torch/packs.h"

namespace kinevox {

struct Matrix::Impl {
  at::Device device;
  int out, taps, in;
  std::optional<cpu::Panels> panels;  // On the CPU.
  std::optional<mps::Weights> metal;  // On MPS.
  at::Tensor dense;                   // On CUDA: [out, taps, in], or else
  Quantized packed;
  bool settled = true;  // False if earlier work on the GPU may still be writing the weights.
};

namespace {

static_assert(Quantized::kGroupSize == kQuantizationGroup);

WeightFormat packed_format(const Quantized& weight) { return weight.bits == 8 ? WeightFormat::q8 : WeightFormat::q4; }

at::Tensor kernel_type(const Tensor& weight) {
  return weight.dtype() == DType::bf16 ? unwrap(weight) : unwrap(weight).to(at::kFloat);
}

// `weight` is contiguous.
cpu::PackedWeights view_of(const Quantized& weight) {
  return {.codes = static_cast<std::uint32_t*>(unwrap(weight.codes).data_ptr()),
          .scales = static_cast<Bf16*>(unwrap(weight.scales).data_ptr()),
          .biases = static_cast<Bf16*>(unwrap(weight.biases).data_ptr()),
          .format = packed_format(weight),
          .out = static_cast<int>(weight.scales.size(0)),
          .in = static_cast<int>(weight.scales.size(1)) * Quantized::kGroupSize};
}

// The two ends of a Fusion as plain operations: the twin of what the kernels do in passing.
Tensor before_product(Tensor x, const Fusion& fusion) {
  if (fusion.norm) x = rms_norm(x, fusion.norm, fusion.eps);
  return fusion.input_slope == 1 ? x : leaky_relu(x, fusion.input_slope);
}

Tensor after_product(Tensor y, const Fusion& fusion) {
  if (fusion.bias) y = y + fusion.bias;
  if (fusion.gelu) y = gelu_tanh(y);
  if (const std::int64_t half = y.size(1) / 2; fusion.gated)
    y = silu(slice(y, 1, 0, half)) * slice(y, 1, half, 2 * half);
  return fusion.residual ? y + fusion.residual : y;
}

// The checked arguments of a kernel that makes `time` rows.
struct Operands {
  Operands(const Tensor& input, const Matrix::Impl& w, const Fusion& fusion, std::int64_t time)
      : out(at::empty({time, fusion.gated ? w.out / 2 : w.out}, at::device(w.device))),
        x(input, {input.size(0), w.in}, w.device, "the input"),
        norm(fusion.norm, {w.in}, w.device, "the norm's weight"),
        bias(fusion.bias, {w.out}, w.device, "the bias"),
        residual(fusion.residual, out.sizes(), w.device, "the residual") {}

  at::Tensor out;
  KernelInput x, norm, bias, residual;
};

std::int64_t steps_out(const Tensor& x, const Matrix::Impl& w, const Window& window) {
  const std::int64_t room = x.size(0) + window.pad_before + window.pad_after - window.dilation * (w.taps - 1);
  TORCH_CHECK(room >= 0, "a convolution of ", w.taps, " taps was given only ", x.size(0), " steps");
  return (room + window.stride - 1) / window.stride;
}

Tensor on_cpu(const Tensor& x, const Matrix::Impl& w, const Window& window, Fusion fusion) {
  Fusion rest;
  if (fusion.gated || fusion.gelu) {  // The kernel has no activations, and a gate's halves lie in different panels.
    std::swap(rest.gelu, fusion.gelu);
    std::swap(rest.gated, fusion.gated);
    std::swap(rest.residual, fusion.residual);
  }
  const Operands operands(x, w, fusion, steps_out(x, w, window));
  cpu::multiply({.x = operands.x.data(),
                 .in_time = x.size(0),
                 .out = operands.out.data_ptr<float>(),
                 .out_time = operands.out.size(0),
                 .stride = window.stride,
                 .dilation = window.dilation,
                 .pad_before = window.pad_before,
                 .norm = operands.norm.data(),
                 .eps = fusion.eps,
                 .input_slope = fusion.input_slope,
                 .bias = operands.bias.data(),
                 .residual = operands.residual.data()},
                *w.panels, cpu_kernels());
  return after_product(wrap(operands.out), rest);
}

bool suits_cuda_kernel(const Tensor& x, const Matrix::Impl& w, const Fusion& fusion) {
  const std::int64_t rows = x.size(0);
  return x.dtype() == DType::f32 && rows >= 1 && rows <= cuda::kMostRows && rows * w.in <= cuda::kMostLinearInputs &&
         w.in % 8 == 0 && fusion.input_slope == 1 && !fusion.gelu;
}

cuda::LinearArgs cuda_args(const Operands& operands, const Matrix::Impl& w, const Fusion& fusion) {
  cuda::LinearArgs args{.x = operands.x.data(),
                        .rows = static_cast<int>(operands.out.size(0)),
                        .in = w.in,
                        .out = w.out,
                        .norm = operands.norm.data(),
                        .eps = fusion.eps,
                        .bias = operands.bias.data(),
                        .gated = fusion.gated,
                        .residual = operands.residual.data(),
                        .result = operands.out.data_ptr<float>()};
  if (w.dense.defined()) {
    args.weights = w.dense.const_data_ptr();
    args.format = dense_format(w.dense);
  } else {
    const cpu::PackedWeights packed = view_of(w.packed);
    args.weights = packed.codes;
    args.scales = packed.scales;
    args.biases = packed.biases;
    args.format = packed.format;
  }
  return args;
}

Tensor on_cuda_kernel(const Tensor& x, const Matrix::Impl& w, const Fusion& fusion) {
  const Operands operands(x, w, fusion, x.size(0));
  if (!w.settled) cuda_module(w.device.index()).synchronize();
  cuda_module(w.device.index()).run(cuda_args(operands, w, fusion));
  return wrap(operands.out);
}

bool suits_tensor_cores(const Tensor& x, const Matrix::Impl& w, const Window& window, const Fusion& fusion) {
  if (!w.device.is_cuda() || x.dtype() != DType::f32 || w.in % cuda::kProductStep != 0 || fusion.gelu) return false;
  const std::int64_t rows = steps_out(x, w, window);
  return rows >= 1 && rows <= cuda_module(w.device.index()).most_product_rows() && (w.taps == 1 || !fusion.norm);
}

Tensor on_tensor_cores(const Tensor& x, const Matrix::Impl& w, const Window& window, const Fusion& fusion) {
  const Operands operands(x, w, fusion, steps_out(x, w, window));
  cuda_module(w.device.index())
      .run(cuda::ProductArgs{.linear = cuda_args(operands, w, fusion),
                             .steps = static_cast<int>(x.size(0)),
                             .taps = w.taps,
                             .stride = window.stride,
                             .dilation = window.dilation,
                             .pad_before = window.pad_before,
                             .input_slope = fusion.input_slope});
  return wrap(operands.out);
}

// CUDA's weights as [out, taps · in].
at::Tensor expanded(const Matrix::Impl& w, at::ScalarType type) {
  if (w.dense.defined()) return w.dense.flatten(1).to(type);
  TORCH_CHECK(type == at::kBFloat16 || type == at::kFloat, "cannot multiply ", type, " by a quantised matrix");
  const cpu::PackedWeights packed = view_of(w.packed);
  at::Tensor dense = at::empty({w.out, w.in}, at::device(w.device).dtype(type));
  cuda_module(w.device.index())
      .run(cuda::WidenArgs{.codes = packed.codes,
                           .count = dense.numel(),
                           .bits = w.packed.bits,
                           .scales = packed.scales,
                           .biases = packed.biases,
                           .bf16 = type == at::kBFloat16,
                           .out = dense.data_ptr()});
  return dense;
}

// cuBLAS adds the bias and applies the GELU as it writes the product, but takes the GELU only with a bias.
Tensor on_cublas(const Tensor& x, const Matrix::Impl& w, Fusion fusion) {
  const at::Tensor& input = unwrap(x);
  const at::Tensor weight = expanded(w, input.scalar_type()).t();
  const at::Tensor bias = typed_like(std::exchange(fusion.bias, {}), x);
  if (std::exchange(fusion.gelu, false)) {
    const at::Tensor added = bias.defined() ? bias : input.new_zeros({w.out});
    return after_product(wrap(at::_addmm_activation(added, input, weight, 1, 1, /*use_gelu=*/true)), fusion);
  }
  return after_product(wrap(bias.defined() ? at::addmm(bias, input, weight) : input.mm(weight)), fusion);
}

Tensor on_mps(const Tensor& x, const mps::Weights& weights, Fusion fusion) {
  const at::Tensor bias = typed_like(std::exchange(fusion.bias, {}), x);
  return after_product(wrap(weights(unwrap(x), bias)), fusion);
}

// The CPU's kernels compute in float32.
Tensor widened_on_cpu(const Tensor& x, const Matrix::Impl& w, const Window& window, Fusion fusion) {
  if (x.dtype() == DType::f32) return on_cpu(x, w, window, fusion);
  for (Tensor* part : {&fusion.norm, &fusion.bias, &fusion.residual}) {
    if (*part) *part = cast(*part, DType::f32);
  }
  return cast(on_cpu(cast(x, DType::f32), w, window, fusion), x.dtype());
}

// CUDA's decoding kernel reads weights without waiting for the kernel before it, so they must have arrived.
at::Tensor upload(const at::Tensor& weight, at::Device device) {
  at::Tensor placed = placed_on(weight, device).contiguous();
  if (device.is_cuda()) cuda_module(device.index()).synchronize();
  return placed;
}

}  // namespace

Quantized quantize(const Tensor& weight, int bits, std::span<const float> importance) {
  const at::Tensor dense = kernel_type(weight).contiguous();
  TORCH_CHECK(
      dense.is_cpu() && dense.dim() == 2 && dense.size(1) % Quantized::kGroupSize == 0 && (bits == 4 || bits == 8),
      "cannot quantise ", dense.sizes(), " on ", dense.device(), " to ", bits, " bits");
  const Shape groups = {dense.size(0), dense.size(1) / Quantized::kGroupSize};
  Quantized packed{.codes = wrap(at::empty({dense.size(0), dense.size(1) * bits / 32}, at::kUInt32)),
                   .scales = wrap(at::empty(groups, at::kBFloat16)),
                   .biases = wrap(at::empty(groups, at::kBFloat16)),
                   .bits = bits};
  cpu::quantize(dense.const_data_ptr(), dense_format(dense), view_of(packed), importance);
  return packed;
}

Tensor dequantize(const Quantized& weight) {
  at::Tensor codes = unwrap(weight.codes).contiguous().view(at::kByte).unsqueeze(-1);
  if (weight.bits == 4) codes = unwrap(concat({wrap(codes.bitwise_and(15)), wrap(codes.bitwise_right_shift(4))}, -1));
  const std::int64_t out = weight.scales.size(0);
  at::Tensor values = codes.reshape({out, -1, Quantized::kGroupSize}).to(at::kFloat);
  values.mul_(unwrap(weight.scales).to(at::kFloat).unsqueeze(-1));
  return wrap(values.add_(unwrap(weight.biases).to(at::kFloat).unsqueeze(-1)).reshape({out, -1}));
}

Matrix::Matrix(const Tensor& weight, Device device) {
  at::Tensor dense = kernel_type(weight);
  if (dense.dim() == 2) dense = dense.unsqueeze(1);
  TORCH_CHECK(dense.dim() == 3 && (dense.is_cpu() || weight.device() == device), "cannot make a matrix from ",
              dense.sizes(), " on ", dense.device());
  Impl w{.device = to_torch(device),
         .out = static_cast<int>(dense.size(0)),
         .taps = static_cast<int>(dense.size(1)),
         .in = static_cast<int>(dense.size(2))};
  if (device == kHost) {
    w.panels.emplace(cpu::DenseWeights{.data = dense.const_data_ptr(),
                                       .format = dense_format(dense),
                                       .out = w.out,
                                       .taps = w.taps,
                                       .in = w.in,
                                       .strides = {dense.stride(0), dense.stride(1), dense.stride(2)}});
  } else if (device == kMetal) {
    w.metal.emplace(upload(dense, w.device).flatten(1));
  } else {
    w.settled = dense.is_cpu();
    w.dense = w.settled ? upload(dense, w.device) : dense.contiguous();
  }
  impl_ = std::make_shared<Impl>(std::move(w));
}

Matrix::Matrix(const Quantized& weight, Device device) {
  const bool there = device.kind == Device::Kind::cuda && weight.codes.device() == device;  // As in a streamed block.
  const auto place = [&](const Tensor& part) {
    return wrap(there ? dense_packs(placed_on(unwrap(part), to_torch(device)))
                      : upload(unwrap(part), to_torch(device)));
  };
  const Quantized placed{place(weight.codes), place(weight.scales), place(weight.biases), weight.bits};
  const cpu::PackedWeights view = view_of(placed);
  TORCH_CHECK(placed.codes.shape() == Shape({view.out, view.in * weight.bits / 32}) &&
                  placed.biases.shape() == placed.scales.shape() && placed.scales.dtype() == DType::bf16 &&
                  placed.biases.dtype() == DType::bf16,
              "the parts of a quantised matrix do not fit together");
  Impl w{.device = to_torch(device), .out = view.out, .taps = 1, .in = view.in};
  if (device == kHost) {
    w.panels.emplace(view);
  } else if (device == kMetal) {
    w.metal.emplace(placed);
  } else {
    w.packed = placed;
    w.settled = !there;
  }
  impl_ = std::make_shared<Impl>(std::move(w));
}

Tensor linear(const Tensor& x, const Matrix& weight, const Fusion& fusion) {
  const Matrix::Impl& w = weight.impl();
  TORCH_CHECK(w.taps == 1, "linear was given a convolution's weights");
  if (w.panels) return widened_on_cpu(x, w, {}, fusion);
  if (w.metal) return on_mps(before_product(x, fusion), *w.metal, fusion);
  if (suits_cuda_kernel(x, w, fusion)) return on_cuda_kernel(x, w, fusion);
  if (x.size(0) <= cuda::kMostDecodedRows && suits_tensor_cores(x, w, {}, fusion))
    return on_tensor_cores(x, w, {}, fusion);
  return on_cublas(before_product(x, fusion), w, fusion);
}

Tensor conv1d(const Tensor& x, const Matrix& weight, const Window& window, const Fusion& fusion) {
  const Matrix::Impl& w = weight.impl();
  if (w.panels) return widened_on_cpu(x, w, window, fusion);
  if (suits_tensor_cores(x, w, window, fusion)) return on_tensor_cores(x, w, window, fusion);
  // Each output is a product with the steps under its window, laid side by side. cuDNN would plan anew for each length.
  const at::Tensor padded = unwrap(pad(before_product(x, fusion), 0, window.pad_before, window.pad_after));
  const at::Tensor steps = padded.unfold(0, window.dilation * (w.taps - 1) + 1, window.stride)
                               .slice(2, 0, std::nullopt, window.dilation)
                               .transpose(1, 2)
                               .flatten(1);
  return w.metal ? on_mps(wrap(steps), *w.metal, fusion) : on_cublas(wrap(steps), w, fusion);
}

}  // namespace kinevox
