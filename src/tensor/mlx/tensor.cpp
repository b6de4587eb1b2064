#include "tensor/tensor.h"

#include <cstring>

#include "tensor/mlx/bridge.h"

namespace kinevox {
namespace {

const mx::Shape& shape_of(const Tensor& x) {
  const HostValues* values = outside(x);
  return values != nullptr ? values->shape : std::get<mx::array>(x.impl().value).shape();
}

template <class T>
std::vector<T> copy_out(const Tensor& x) {
  const HostValues values = on_host(x);
  std::vector<T> copy(values.bytes() / sizeof(T));
  if (!copy.empty()) std::memcpy(copy.data(), values.data, values.bytes());
  return copy;
}

}  // namespace

Shape Tensor::shape() const { return {shape_of(*this).begin(), shape_of(*this).end()}; }

std::int64_t Tensor::size(int axis) const { return shape_of(*this)[axis_of(*this, axis)]; }

DType Tensor::dtype() const {
  const HostValues* values = outside(*this);
  const mx::Dtype own = values != nullptr ? values->dtype : std::get<mx::array>(impl().value).dtype();
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16, DType::i32, DType::u32, DType::u8}) {
    if (to_mlx(dtype) == own) return dtype;
  }
  throw std::logic_error("an operation made a type that the tensor layer does not have");
}

Device Tensor::device() const {
  require(static_cast<bool>(*this), "an absent tensor is on no device");
  return impl().device;
}

Tensor from_floats(std::span<const float> values, const Shape& shape, Device device) {
  const Tensor borrowed = borrow(values.data(), DType::f32, shape, nullptr);
  require(outside(borrowed)->bytes() == values.size_bytes(), "{} values cannot fill a tensor of shape {}",
          values.size(), shape_text(borrowed));
  return wrap(unwrap(borrowed), device);
}

Tensor from_ints(std::span<const int> values, Device device) {
  const auto copy = std::make_shared<const std::vector<int>>(values.begin(), values.end());
  return to_device(borrow(copy->data(), DType::i32, {std::ssize(values)}, copy), device);
}

Tensor borrow(const void* data, DType dtype, const Shape& shape, std::shared_ptr<const void> owner) {
  return wrap(HostValues{static_cast<const std::byte*>(data), to_mlx(dtype), to_mlx(shape), std::move(owner)}, kHost);
}

Tensor zeros(const Shape& shape, Device device) {
  queue::enter();
  return wrap(mx::zeros(to_mlx(shape), mx::float32), device);
}

Tensor uninitialized(const Shape& shape, Device device) {
  return wrap_view(allocate(to_mlx(shape), mx::float32), device);
}

std::vector<float> to_floats(const Tensor& x) { return copy_out<float>(cast(x, DType::f32)); }

std::vector<int> to_ints(const Tensor& x) { return copy_out<int>(cast(x, DType::i32)); }

std::vector<std::uint8_t> to_bytes(const Tensor& x) {
  require(x.dtype() == DType::u8, "to_bytes was given another type than u8");
  return copy_out<std::uint8_t>(x);
}

Tensor to_device(const Tensor& x, Device device) {
  const HostValues* values = outside(x);
  if (values == nullptr) return x.device() == device ? x : wrap_view(unwrap(x), device);
  return x.dtype() == DType::i32 ? wrap(*values, device) : wrap(unwrap(x), device);
}

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : wrap(mx::astype(unwrap(x), to_mlx(dtype)), x.device());
}

}  // namespace kinevox
