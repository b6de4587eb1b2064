#include "tensor/tensor.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "tensor/torch/bridge.h"

namespace kinevox {
namespace {

template <class T>
Tensor copy_from(std::span<const T> values, at::IntArrayRef shape, Device device) {
  const at::Tensor host = at::empty(shape, c10::CppTypeToScalarType<T>::value);
  TORCH_CHECK(host.numel() == std::ssize(values), values.size(), " values cannot fill a tensor of shape ", shape);
  std::ranges::copy(values, host.data_ptr<T>());
  return wrap(host.to(to_torch(device)));
}

template <class T>
std::vector<T> copy_out(const Tensor& x) {
  const at::Tensor host = unwrap(x).to(at::kCPU).to(c10::CppTypeToScalarType<T>::value).contiguous();
  return std::vector<T>(host.const_data_ptr<T>(), host.const_data_ptr<T>() + host.numel());
}

}  // namespace

Shape Tensor::shape() const { return unwrap(*this).sizes().vec(); }

std::int64_t Tensor::size(int axis) const { return unwrap(*this).size(axis); }

DType Tensor::dtype() const {
  return static_cast<DType>(std::ranges::find(kScalarTypes, unwrap(*this).scalar_type()) - kScalarTypes.begin());
}

Device Tensor::device() const {
  const at::Device device = unwrap(*this).device();
  if (device.is_mps()) return kMetal;
  return device.is_cpu() ? kHost : Device{.kind = Device::Kind::cuda, .index = device.index()};
}

Tensor from_floats(std::span<const float> values, const Shape& shape, Device device) {
  return copy_from(values, shape, device);
}

Tensor from_ints(std::span<const int> values, Device device) { return copy_from(values, {std::ssize(values)}, device); }

Tensor borrow(const void* data, DType dtype, const Shape& shape, std::shared_ptr<const void> owner) {
  const auto keep_owner = [owner = std::move(owner)](void*) {};
  return wrap(at::from_blob(const_cast<void*>(data), shape, keep_owner, at::dtype(to_torch(dtype))));
}

Tensor zeros(const Shape& shape, Device device) { return wrap(at::zeros(shape, at::device(to_torch(device)))); }

Tensor uninitialized(const Shape& shape, Device device) { return wrap(at::empty(shape, at::device(to_torch(device)))); }

std::vector<float> to_floats(const Tensor& x) { return copy_out<float>(x); }

std::vector<int> to_ints(const Tensor& x) { return copy_out<int>(x); }

std::vector<std::uint8_t> to_bytes(const Tensor& x) {
  TORCH_CHECK(x.dtype() == DType::u8, "to_bytes was given ", unwrap(x).scalar_type());
  std::vector<std::uint8_t> bytes(unwrap(x).numel());
  at::from_blob(bytes.data(), unwrap(x).sizes(), at::kByte).copy_(unwrap(x));
  return bytes;
}

Tensor to_device(const Tensor& x, Device device) { return wrap(placed_on(unwrap(x), to_torch(device))); }

Tensor cast(const Tensor& x, DType dtype) { return wrap(unwrap(x).to(to_torch(dtype))); }

}  // namespace kinevox
