// Between our types and ATen's.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <utility>

#include "tensor/kernels/cpu/kernels.h"
#include "tensor/kernels/format.h"
#include "tensor/tensor.h"
#include "tensor/torch/mps_device.h"

namespace kinevox {

struct Tensor::Impl {
  at::Tensor value;
};

inline Tensor wrap(at::Tensor value) {
  if (value.is_mps()) mps::note_peaks();
  return Tensor(std::make_shared<Tensor::Impl>(Tensor::Impl{std::move(value)}));
}

inline const at::Tensor& unwrap(const Tensor& x) {
  TORCH_CHECK(x, "an operation was given an absent tensor");
  return x.impl().value;
}

// In the order of DType.
inline constexpr std::array kScalarTypes = {at::kFloat, at::kBFloat16, at::kHalf, at::kInt, at::kUInt32, at::kByte};

inline at::ScalarType to_torch(DType dtype) { return kScalarTypes.at(static_cast<std::size_t>(dtype)); }

// `parameter` in the type of `x`. It may be absent.
inline at::Tensor typed_like(const Tensor& parameter, const Tensor& x) {
  return parameter ? unwrap(parameter).to(unwrap(x).scalar_type()) : at::Tensor();
}

inline at::Device to_torch(Device device) {
  if (device == kHost) return at::kCPU;
  return {device == kMetal ? at::kMPS : at::kCUDA, static_cast<at::DeviceIndex>(device.index)};
}

// `x` on `device`. The copy has ended when this returns.
at::Tensor placed_on(const at::Tensor& x, at::Device device);

// A float32 argument of a kernel, checked against what the kernel will read, and made contiguous and 16-byte aligned.
// It may be absent.
class KernelInput {
 public:
  KernelInput(const Tensor& x, at::IntArrayRef shape, at::Device device, const char* name) {
    if (!x) return;
    const at::Tensor& given = unwrap(x);
    TORCH_CHECK(given.sizes() == shape && given.device() == device && given.scalar_type() == at::kFloat, name,
                " must be float32 ", shape, " on ", device, ", not ", given.scalar_type(), " ", given.sizes(), " on ",
                given.device());
    value_ = given.contiguous();
    if (reinterpret_cast<std::uintptr_t>(value_.const_data_ptr()) % 16 != 0) value_ = value_.clone();
  }

  const float* data() const { return value_.defined() ? value_.const_data_ptr<float>() : nullptr; }

 private:
  at::Tensor value_;
};

// Of a float32 or bf16 tensor.
inline WeightFormat dense_format(const at::Tensor& weight) {
  return weight.scalar_type() == at::kBFloat16 ? WeightFormat::bf16 : WeightFormat::f32;
}

// Those chosen for this processor.
const cpu::Kernels& cpu_kernels();

}  // namespace kinevox
