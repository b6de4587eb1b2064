// The tensor layer: an opaque value and free operations, so that a model is written once and compiled once. A worker
// links one engine that implements them.
//
// Tensors are immutable, except where an operation takes one by non-const reference. Activations are float32, or for
// video on a GPU bf16, and an operation's result has its input's type. Sequences are [time, channels].
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "request/placement.h"

namespace kinevox {

enum class DType { f32, bf16, f16, i32, u32, u8 };

// The type in which the video models compute.
inline DType video_dtype(Device device) { return device == kHost ? DType::f32 : DType::bf16; }

using Shape = std::vector<std::int64_t>;

class Tensor {
 public:
  struct Impl;  // The engine's own.

  // An absent tensor, such as the bias of a layer that has none.
  Tensor() = default;
  explicit Tensor(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  explicit operator bool() const { return impl_ != nullptr; }
  const Impl& impl() const { return *impl_; }

  Shape shape() const;
  std::int64_t size(int axis) const;  // A negative axis counts from the last.
  DType dtype() const;
  Device device() const;

 private:
  std::shared_ptr<const Impl> impl_;
};

// Copies of host values.
Tensor from_floats(std::span<const float> values, const Shape& shape, Device device);
Tensor from_ints(std::span<const int> values, Device device);  // [count]

// A host tensor over aligned memory that `owner` keeps alive, such as a mapped file. Nothing is copied.
Tensor borrow(const void* data, DType dtype, const Shape& shape, std::shared_ptr<const void> owner);

Tensor zeros(const Shape& shape, Device device);

// Float32 memory that costs nothing until it is written, for caches.
Tensor uninitialized(const Shape& shape, Device device);

// The values in row-major order. These wait for the device.
std::vector<float> to_floats(const Tensor& x);
std::vector<int> to_ints(const Tensor& x);
std::vector<std::uint8_t> to_bytes(const Tensor& x);  // Of a u8 tensor.

Tensor to_device(const Tensor& x, Device device);
Tensor cast(const Tensor& x, DType dtype);

}  // namespace kinevox
