#include "tensor/mlx/bridge.h"

#include <fmt/ranges.h>
#include <mlx/allocator.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <new>

#include "base/error.h"

namespace kinevox {
namespace {

std::size_t bytes_of(const mx::Shape& shape, mx::Dtype dtype) {
  std::size_t bytes = dtype.size();
  for (const int size : shape) bytes *= size;
  return bytes;
}

Tensor queued(mx::array value, Device device, const queue::Work& work) {
  const auto impl = std::make_shared<const Tensor::Impl>(Tensor::Impl{std::move(value), device});
  queue::add({impl, &std::get<mx::array>(impl->value)}, work);
  return Tensor(impl);
}

}  // namespace

std::size_t HostValues::bytes() const { return bytes_of(shape, dtype); }

Tensor wrap(mx::array value, Device device, queue::Work work) {
  work.bytes += static_cast<double>(value.nbytes());
  return queued(std::move(value), device, work);
}

Tensor wrap(HostValues values, Device device) {
  return Tensor(std::make_shared<const Tensor::Impl>(Tensor::Impl{std::move(values), device}));
}

Tensor wrap_view(mx::array value, Device device) { return queued(std::move(value), device, {}); }

const HostValues* outside(const Tensor& x) {
  require(static_cast<bool>(x), "an operation was given an absent tensor");
  return std::get_if<HostValues>(&x.impl().value);
}

mx::array unwrap(const Tensor& x) {
  queue::enter();
  const HostValues* values = outside(x);
  if (values == nullptr) return std::get<mx::array>(x.impl().value);
  mx::array copy = allocate(values->shape, values->dtype);
  if (copy.size() > 0) std::memcpy(copy.data<std::byte>(), values->data, copy.nbytes());
  return copy;
}

std::optional<mx::array> typed(const Tensor& parameter, mx::Dtype dtype) {
  if (!parameter) return std::nullopt;
  return mx::astype(unwrap(parameter), dtype);
}

HostValues on_host(const Tensor& x) {
  if (const HostValues* values = outside(x)) return *values;
  const auto held = std::make_shared<mx::array>(unwrap(x));
  if (held->size() == 0) return {nullptr, held->dtype(), held->shape(), nullptr};
  queue::finish(*held);
  if (!held->flags().row_contiguous) {
    *held = mx::contiguous(*held);
    queue::finish(*held);
  }
  return {held->data<std::byte>(), held->dtype(), held->shape(), held};
}

mx::array allocate(const mx::Shape& shape, mx::Dtype dtype) {
  queue::enter();
  const std::size_t bytes = bytes_of(shape, dtype);
  mx::allocator::Data memory = mx::allocator::malloc(bytes);
  if (bytes > 0 && memory.buffer().ptr() == nullptr) throw std::bad_alloc();  // Only Metal's allocator throws.
  return mx::array(std::move(memory), shape, dtype);
}

mx::Dtype to_mlx(DType dtype) {
  constexpr std::array kInOrder = {mx::float32, mx::bfloat16, mx::float16, mx::int32, mx::uint32, mx::uint8};
  return kInOrder.at(static_cast<std::size_t>(dtype));
}

mx::Shape to_mlx(const Shape& shape) {
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size > std::numeric_limits<int>::max(); })) {
    throw Error({.code = ErrorCode::out_of_memory,
                 .cause = fmt::format("MLX cannot hold a tensor of shape [{}].", fmt::join(shape, ", ")),
                 .remedy = "Ask for something smaller or shorter, or use the engine torch."});
  }
  return {shape.begin(), shape.end()};
}

int axis_of(const Tensor& x, int axis) {
  const int axes = static_cast<int>(x.shape().size());
  require(-axes <= axis && axis < axes, "a tensor of {} axes has no axis {}", axes, axis);
  return axis < 0 ? axis + axes : axis;
}

mx::array part(const mx::array& x, int axis, int begin, int end) {
  mx::Shape first(x.ndim(), 0);
  mx::Shape last = x.shape();
  first[axis] = begin;
  last[axis] = end;
  return mx::slice(x, std::move(first), std::move(last));
}

Tensor in_pieces(int count, const queue::Work& work, Device device, const std::function<mx::array(int, int)>& make) {
  const std::int64_t pieces = std::min<std::int64_t>(queue::pieces_of(work), count);
  if (pieces <= 1) return wrap(make(0, count), device, work);
  const queue::Work share{.flops = work.flops / static_cast<double>(pieces),
                          .bytes = work.bytes / static_cast<double>(pieces)};
  const auto edge = [&](std::int64_t piece) { return static_cast<int>(piece * count / pieces); };
  std::vector<Tensor> made;  // The queue computes only what a Tensor holds.
  std::vector<mx::array> parts;
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    made.push_back(wrap(make(edge(piece), edge(piece + 1)), device, share));
    parts.push_back(unwrap(made.back()));
  }
  return wrap(mx::concatenate(std::move(parts), 0), device);
}

std::string shape_text(const Tensor& x) { return fmt::format("[{}]", fmt::join(x.shape(), ", ")); }

}  // namespace kinevox
