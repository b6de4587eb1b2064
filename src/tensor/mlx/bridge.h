// Between our types and MLX's.
#pragma once

#include <fmt/format.h>
#include <mlx/ops.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <variant>

#include "tensor/mlx/queue.h"
#include "tensor/tensor.h"

namespace kinevox {

// Row-major values that the host can read at once.
struct HostValues {
  const std::byte* data;
  mx::Dtype dtype;
  mx::Shape shape;
  std::shared_ptr<const void> owner;

  std::size_t bytes() const;
};

// A mapped file stays outside MLX until an operation needs it whole, and a position is read without waiting for the
// device. All else is an array. Memory is unified, so `device` is only a label.
struct Tensor::Impl {
  std::variant<mx::array, HostValues> value;
  Device device;
};

// A result, with the arithmetic and the scratch memory that it takes beyond writing it.
Tensor wrap(mx::array value, Device device, queue::Work work = {});
Tensor wrap(HostValues values, Device device);

// A result that shares its input's memory.
Tensor wrap_view(mx::array value, Device device);

// Values on the host are copied.
mx::array unwrap(const Tensor& x);

// `parameter` in a given type. It may be absent.
std::optional<mx::array> typed(const Tensor& parameter, mx::Dtype dtype);

// The values of `x` if they lie outside MLX, or else null.
const HostValues* outside(const Tensor& x);

// This waits for the device, if they are there.
HostValues on_host(const Tensor& x);

// An array whose memory is the caller's to fill.
mx::array allocate(const mx::Shape& shape, mx::Dtype dtype);

mx::Dtype to_mlx(DType dtype);
mx::Shape to_mlx(const Shape& shape);

// An axis counted from the first.
int axis_of(const Tensor& x, int axis);

// The entries from `begin` to `end` of an axis that is counted from the first.
mx::array part(const mx::array& x, int axis, int begin, int end);

// A result whose first axis has `count` entries, of which make(begin, end) gives some. Much `work` is done in pieces.
Tensor in_pieces(int count, const queue::Work& work, Device device, const std::function<mx::array(int, int)>& make);

// For our own mistakes.
template <class... Arguments>
void require(bool condition, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  if (!condition) throw std::invalid_argument(fmt::format(complaint, std::forward<Arguments>(arguments)...));
}

// "[2, 3]"
std::string shape_text(const Tensor& x);

}  // namespace kinevox
