#include "nn/linear.h"

#include "request/device_traits.h"
#include "tensor/ops.h"
#include "weights/fp8_matrix.h"
#include "weights/gguf.h"
#include "weights/lora_stack.h"

namespace kinevox {
namespace {

std::variant<Matrix, Fp8, GgufMatrix> weight_of(const Weights& w, const Linear::Spec& spec) {
  if (w.has("weight_scale")) return fp8_matrix(w, spec.out, spec.in);
  if (const std::optional<GgufMatrix> packed = gguf_matrix(w, spec.out, spec.in)) {
    return traits_of(w.device()).unified_memory ? *packed : GgufMatrix{to_device(packed->blocks, w.device())};
  }
  return w.matrix({{"", spec.out}}, spec.in);
}

}  // namespace

Linear::Linear(const Weights& w, const Spec& spec)
    : weight_(weight_of(w, spec)),
      bias_(spec.bias ? w.tensor("bias", {spec.out}) : Tensor()),
      dtype_(w.dtype()),
      multiplies_fp8_(std::holds_alternative<Fp8>(weight_) && multiplies_fp8(w.device())),
      loras_(w.loras()),
      name_(w.name()) {}

bool Linear::takes_fp8() const { return multiplies_fp8_ && (!loras_ || loras_->empty()); }

Matrix Linear::matrix_for(const Tensor& x) const {
  if (const auto* fp8 = std::get_if<Fp8>(&weight_)) return {from_fp8(*fp8, x.dtype()), x.device()};
  if (const auto* packed = std::get_if<GgufMatrix>(&weight_))
    return {from_gguf(*packed, x.dtype(), x.device()), x.device()};
  return std::get<Matrix>(weight_);
}

Tensor Linear::operator()(const Tensor& x, Fusion fusion) const {
  const Fp8* fp8 = std::get_if<Fp8>(&weight_);
  const std::optional<LowRank> branch = loras_ ? loras_->branch(name_) : std::nullopt;
  if (multiplies_fp8_ && !fusion.norm && fusion.input_slope == 1 && !fusion.gated && !fusion.residual) {
    Tensor y = linear(to_fp8(x), *fp8, bias_, x.dtype());
    if (branch) y = linear(linear(x, branch->down), branch->up, {.residual = y});
    return fusion.gelu ? gelu_tanh(y) : y;
  }
  const Matrix weight = matrix_for(x);
  fusion.bias = bias_;
  return branch ? linear(x, weight, *branch, fusion) : linear(x, weight, fusion);
}

Tensor Linear::operator()(const Input& x) const {
  if (const Fp8* rounded = std::get_if<Fp8>(&x)) return linear(*rounded, std::get<Fp8>(weight_), bias_, dtype_);
  return (*this)(std::get<Tensor>(x));
}

}  // namespace kinevox
