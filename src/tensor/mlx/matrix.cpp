#include "tensor/matrix.h"

#include "tensor/kernels/cpu/quantize.h"
#include "tensor/mlx/bridge.h"
#include "tensor/mlx/formula.h"
#include "tensor/ops.h"

namespace kinevox {

struct Matrix::Impl {
  int out, taps, in;
  mutable Tensor dense;  // [out, taps, in], or else
  mutable Quantized packed;
};

namespace {

using Array = const mx::array&;

// MLX multiplies only like with like, and would convert the weights anew for each product. Widening loses nothing, so
// it is done once, for good.
mx::array operand(Tensor& weights, mx::Dtype dtype) {
  if (dtype == mx::float32) weights = cast(weights, DType::f32);
  return mx::astype(unwrap(weights), dtype);
}

Tensor before_product(Tensor x, const Fusion& fusion) {
  if (fusion.norm) x = rms_norm(x, fusion.norm, fusion.eps);
  return fusion.input_slope == 1 ? x : leaky_relu(x, fusion.input_slope);
}

// For the rows from `begin` to `end` of the result, after the bias.
mx::array after_product(mx::array y, const Fusion& fusion, int begin, int end) {
  if (fusion.gelu) y = fuse([](Array z) { return gelu_tanh_of(z); }, y);
  if (const int half = y.shape(1) / 2; fusion.gated) {
    y = fuse([](Array gate, Array up) { return silu_of(gate) * up; }, part(y, 1, 0, half), part(y, 1, half, 2 * half));
  }
  return fusion.residual ? y + mx::astype(part(unwrap(fusion.residual), 0, begin, end), y.dtype()) : y;
}

mx::array product(Array x, const Matrix::Impl& w, const std::optional<mx::array>& bias) {
  if (w.dense) {
    const mx::array weight = mx::transpose(mx::squeeze(operand(w.dense, x.dtype()), 1));
    return bias ? mx::addmm(*bias, x, weight) : mx::matmul(x, weight);
  }
  const mx::array y = mx::quantized_matmul(x, unwrap(w.packed.codes), operand(w.packed.scales, x.dtype()),
                                           operand(w.packed.biases, x.dtype()), /*transpose=*/true,
                                           Quantized::kGroupSize, w.packed.bits);
  return bias ? y + *bias : y;
}

double flops_of(const Matrix::Impl& w, int rows) { return 2.0 * rows * w.out * w.taps * w.in; }

}  // namespace

// Not MLX's own rounding, so that both engines hold the same weights.
Quantized quantize(const Tensor& weight, int bits, std::span<const float> importance) {
  require(weight.shape().size() == 2 && weight.size(1) % Quantized::kGroupSize == 0 && (bits == 4 || bits == 8),
          "cannot quantise {} to {} bits", shape_text(weight), bits);
  const bool narrow = weight.dtype() == DType::bf16;
  const HostValues dense = on_host(narrow ? weight : cast(weight, DType::f32));
  const int out = dense.shape[0];
  const int in = dense.shape[1];
  mx::array codes = allocate({out, in / 32 * bits}, mx::uint32);
  mx::array scales = allocate({out, in / Quantized::kGroupSize}, mx::bfloat16);
  mx::array biases = allocate(scales.shape(), mx::bfloat16);
  cpu::quantize(dense.data, narrow ? WeightFormat::bf16 : WeightFormat::f32,
                {.codes = codes.data<std::uint32_t>(),
                 .scales = scales.data<Bf16>(),
                 .biases = biases.data<Bf16>(),
                 .format = bits == 8 ? WeightFormat::q8 : WeightFormat::q4,
                 .out = out,
                 .in = in},
                importance);
  return {wrap(codes, kHost), wrap(scales, kHost), wrap(biases, kHost), bits};
}

Tensor dequantize(const Quantized& weight) {
  return wrap(mx::dequantize(unwrap(weight.codes), unwrap(cast(weight.scales, DType::f32)),
                             typed(weight.biases, mx::float32), Quantized::kGroupSize, weight.bits),
              weight.codes.device());
}

Matrix::Matrix(const Tensor& weight, Device device) {
  mx::array dense = unwrap(weight.dtype() == DType::bf16 ? weight : cast(weight, DType::f32));
  if (dense.ndim() == 2) dense = mx::expand_dims(dense, 1);
  require(dense.ndim() == 3, "cannot make a matrix from {}", shape_text(weight));
  impl_ = std::make_shared<Impl>(Impl{.out = dense.shape(0),
                                      .taps = dense.shape(1),
                                      .in = dense.shape(2),
                                      .dense = wrap(mx::contiguous(dense), device)});
}

Matrix::Matrix(const Quantized& weight, Device device) {
  const int out = static_cast<int>(weight.scales.size(0));
  const int in = static_cast<int>(weight.scales.size(1)) * Quantized::kGroupSize;
  require(weight.codes.shape() == Shape({out, in / 32 * weight.bits}) && weight.biases.shape() == weight.scales.shape(),
          "the parts of a quantised matrix do not fit together");
  const Quantized placed{to_device(weight.codes, device), to_device(weight.scales, device),
                         to_device(weight.biases, device), weight.bits};
  impl_ = std::make_shared<Impl>(Impl{.out = out, .taps = 1, .in = in, .packed = placed});
}

Tensor linear(const Tensor& x, const Matrix& weight, const Fusion& fusion) {
  const Matrix::Impl& w = weight.impl();
  const mx::array input = unwrap(before_product(x, fusion));
  require(w.taps == 1 && input.ndim() == 2 && input.shape(1) == w.in,
          "a linear layer of {} inputs and {} taps was "
          "given another shape",
          w.in, w.taps);
  const std::optional<mx::array> bias = typed(fusion.bias, input.dtype());
  return in_pieces(input.shape(0), {.flops = flops_of(w, input.shape(0))}, x.device(), [&](int begin, int end) {
    return after_product(product(part(input, 0, begin, end), w, bias), fusion, begin, end);
  });
}

Tensor conv1d(const Tensor& x, const Matrix& weight, const Window& window, const Fusion& fusion) {
  const Matrix::Impl& w = weight.impl();
  if (w.taps == 1 && window.stride == 1 && window.pad_before == 0 && window.pad_after == 0) {
    return linear(x, weight, fusion);
  }
  const mx::array input = unwrap(pad(before_product(x, fusion), 0, window.pad_before, window.pad_after));
  const int reach = window.dilation * (w.taps - 1);
  require(input.shape(0) >= reach, "a convolution of {} taps was given only {} steps", w.taps, x.size(0));
  const int steps = (input.shape(0) - reach + window.stride - 1) / window.stride;
  const std::optional<mx::array> bias = typed(fusion.bias, input.dtype());
  // For some widths, MLX lays the steps under each window side by side.
  const queue::Work work{.flops = flops_of(w, steps), .bytes = 1.0 * steps * w.taps * w.in * input.itemsize()};
  return in_pieces(steps, work, x.device(), [&](int begin, int end) {
    if (begin == end) return after_product(mx::zeros({0, w.out}, input.dtype()), fusion, begin, end);
    const mx::array seen = part(input, 0, begin * window.stride, (end - 1) * window.stride + reach + 1);
    const mx::array y = mx::squeeze(mx::conv1d(mx::expand_dims(seen, 0), operand(w.dense, input.dtype()), window.stride,
                                               /*padding=*/0, window.dilation),
                                    0);
    return after_product(bias ? y + *bias : y, fusion, begin, end);
  });
}

}  // namespace kinevox
