#include "tensor/ops.h"

#include <mlx/fast.h>

#include <algorithm>
#include <cstring>
#include <numbers>

#include "tensor/mlx/bridge.h"
#include "tensor/mlx/formula.h"

namespace kinevox {
namespace {

using Array = const mx::array&;

// `formula` of x and then of any other arrays or floats.
template <class Formula, class... Others>
Tensor map(const Tensor& x, Formula formula, const Others&... others) {
  return wrap(fuse(formula, unwrap(x), others...), x.device());
}

// Only the rows that are asked for leave the file.
Tensor gather_on_host(const HostValues& table, const std::vector<int>& ids) {
  mx::array rows = allocate({static_cast<int>(ids.size()), table.shape[1]}, table.dtype);
  const std::size_t row_bytes = table.shape[1] * rows.itemsize();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    std::memcpy(rows.data<std::byte>() + i * row_bytes, table.data + ids[i] * row_bytes, row_bytes);
  }
  return wrap(rows, kHost);
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (const HostValues* values = outside(x)) {
    HostValues same = *values;
    same.shape = to_mlx(shape);
    if (std::ranges::find(shape, -1) == shape.end() && same.bytes() == values->bytes()) return wrap(same, x.device());
  }
  return wrap_view(mx::reshape(unwrap(x), to_mlx(shape)), x.device());
}

Tensor transpose(const Tensor& x, int a, int b) { return wrap_view(mx::swapaxes(unwrap(x), a, b), x.device()); }

Tensor permute(const Tensor& x, const std::vector<std::int64_t>& axes) {
  return wrap_view(mx::transpose(unwrap(x), std::vector<int>(axes.begin(), axes.end())), x.device());
}

Tensor broadcast(const Tensor& x, const Shape& shape) {
  return wrap_view(mx::broadcast_to(unwrap(x), to_mlx(shape)), x.device());
}

Tensor repeat(const Tensor& x, int axis, std::int64_t times) {
  return wrap(mx::repeat(unwrap(x), static_cast<int>(times), axis), x.device());
}

Tensor slice(const Tensor& x, int axis, std::int64_t begin, std::int64_t end) {
  const std::int64_t length = x.size(axis);
  require(0 <= begin && begin <= end && end <= length, "cannot slice [{}, {}) from an axis of {}", begin, end, length);
  if (end - begin == length) return x;
  if (const HostValues* values = outside(x); values != nullptr && axis_of(x, axis) == 0) {
    HostValues rows = *values;
    rows.data += values->bytes() / length * begin;
    rows.shape[0] = static_cast<int>(end - begin);
    return wrap(rows, x.device());
  }
  return wrap_view(part(unwrap(x), axis_of(x, axis), static_cast<int>(begin), static_cast<int>(end)), x.device());
}

Tensor concat(const std::vector<Tensor>& parts, int axis) {
  if (parts.size() == 1) return parts.front();
  std::vector<mx::array> values;
  values.reserve(parts.size());
  for (const Tensor& each : parts) values.push_back(unwrap(each));
  return wrap(mx::concatenate(std::move(values), axis), parts.at(0).device());
}

Tensor flip(const Tensor& x, int axis) { return wrap(mx::contiguous(mx::flip(unwrap(x), axis)), x.device()); }

// MLX copies unless the values already fill their memory.
Tensor compact(const Tensor& x) { return wrap(mx::contiguous(unwrap(x)), x.device()); }

Tensor pad(const Tensor& x, int axis, std::int64_t before, std::int64_t after, Padding padding) {
  const std::int64_t length = x.size(axis);
  const auto margin = [&](std::int64_t count, bool at_end) {
    Shape shape = x.shape();
    shape[axis_of(x, axis)] = count;
    if (padding == Padding::zeros) return broadcast(cast(zeros({}, x.device()), x.dtype()), shape);
    if (padding == Padding::replicate)
      return broadcast(slice(x, axis, at_end ? length - 1 : 0, at_end ? length : 1), shape);
    const std::int64_t begin = at_end ? length - 1 - count : 1;
    return flip(slice(x, axis, begin, begin + count), axis);
  };
  std::vector<Tensor> parts = {x};
  if (before != 0) parts.insert(parts.begin(), margin(before, /*at_end=*/false));
  if (after != 0) parts.push_back(margin(after, /*at_end=*/true));
  return concat(parts, axis);
}

Tensor take_rows(const Tensor& table, const Tensor& ids) {
  require(table.shape().size() == 2 && ids.shape().size() == 1 && table.device() == ids.device(),
          "take_rows needs a matrix and a vector on one device");
  // MLX checks no index. Those that the device has made itself come from sample() and argmin(), and are in range.
  if (outside(table) != nullptr || outside(ids) != nullptr) {
    const std::vector<int> rows = to_ints(ids);
    for (const int row : rows) require(0 <= row && row < table.size(0), "there is no row {} of {}", row, table.size(0));
    if (const HostValues* values = outside(table)) return cast(gather_on_host(*values, rows), DType::f32);
  }
  return wrap(mx::astype(mx::take(unwrap(table), unwrap(ids), 0), mx::float32), table.device());
}

Tensor operator+(const Tensor& a, const Tensor& b) { return wrap(unwrap(a) + unwrap(b), a.device()); }
Tensor operator-(const Tensor& a, const Tensor& b) { return wrap(unwrap(a) - unwrap(b), a.device()); }
Tensor operator*(const Tensor& a, const Tensor& b) { return wrap(unwrap(a) * unwrap(b), a.device()); }
Tensor operator/(const Tensor& a, const Tensor& b) { return wrap(unwrap(a) / unwrap(b), a.device()); }

Tensor operator+(const Tensor& a, float b) {
  return map(
      a, [](Array x, Array y) { return x + y; }, b);
}

Tensor operator*(const Tensor& a, float b) {
  return map(
      a, [](Array x, Array y) { return x * y; }, b);
}

Tensor maximum(const Tensor& a, float b) {
  return map(
      a, [](Array x, Array y) { return mx::maximum(x, y); }, b);
}

Tensor minimum(const Tensor& a, float b) {
  return map(
      a, [](Array x, Array y) { return mx::minimum(x, y); }, b);
}

Tensor reciprocal(const Tensor& x) { return wrap(mx::reciprocal(unwrap(x)), x.device()); }
Tensor exp(const Tensor& x) { return wrap(mx::exp(unwrap(x)), x.device()); }
Tensor log(const Tensor& x) { return wrap(mx::log(unwrap(x)), x.device()); }
Tensor sqrt(const Tensor& x) { return wrap(mx::sqrt(unwrap(x)), x.device()); }
Tensor abs(const Tensor& x) { return wrap(mx::abs(unwrap(x)), x.device()); }
Tensor sin(const Tensor& x) { return wrap(mx::sin(unwrap(x)), x.device()); }
Tensor cos(const Tensor& x) { return wrap(mx::cos(unwrap(x)), x.device()); }

Tensor relu(const Tensor& x) { return maximum(x, 0); }

Tensor leaky_relu(const Tensor& x, float slope) {
  return map(
      x, [](Array y, Array factor) { return mx::where(y > 0.0F, y, y * factor); }, slope);
}

Tensor elu(const Tensor& x) {
  return map(x, [](Array y) { return mx::where(y > 0.0F, y, mx::expm1(y)); });
}

Tensor gelu(const Tensor& x) {
  return map(x, [](Array y) { return 0.5F * y * (1.0F + mx::erf(y / std::numbers::sqrt2_v<float>)); });
}

Tensor gelu_tanh(const Tensor& x) {
  return map(x, [](Array y) { return gelu_tanh_of(y); });
}

Tensor silu(const Tensor& x) {
  return map(x, [](Array y) { return silu_of(y); });
}

Tensor sigmoid(const Tensor& x) { return wrap(mx::sigmoid(unwrap(x)), x.device()); }
Tensor tanh(const Tensor& x) { return wrap(mx::tanh(unwrap(x)), x.device()); }

Tensor snake(const Tensor& x, const Tensor& frequency, const Tensor& gain) {
  const auto formula = [](Array y, Array rate, Array height) { return y + height * mx::square(mx::sin(rate * y)); };
  return map(x, formula, unwrap(frequency), unwrap(gain));
}

// In float32, since MLX's CPU sums bf16 in bf16.
Tensor sum(const Tensor& x, int axis) {
  return cast(wrap(mx::sum(unwrap(cast(x, DType::f32)), axis, /*keepdims=*/true), x.device()), x.dtype());
}

Tensor mean(const Tensor& x, int axis) {
  return cast(wrap(mx::mean(unwrap(cast(x, DType::f32)), axis, /*keepdims=*/true), x.device()), x.dtype());
}

Tensor softmax(const Tensor& x, int axis) { return wrap(mx::softmax(unwrap(x), axis, /*precise=*/true), x.device()); }

Tensor argmin(const Tensor& x) { return wrap(mx::astype(mx::argmin(unwrap(x), -1), mx::int32), x.device()); }

bool all_finite(const Tensor& x) {
  return to_ints(wrap(mx::astype(mx::all(mx::isfinite(unwrap(x))), mx::int32), x.device())).front() != 0;
}

Tensor to_pixels(const Tensor& x) {
  const auto level = [](Array y) {
    return mx::round(mx::clip((y + 1.0F) * 127.5F, mx::array(0.0F), mx::array(255.0F)));
  };
  return cast(map(x, level), DType::u8);  // Whole numbers up to 256 are exact in bf16 too.
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float eps) {
  const mx::array input = unwrap(x);
  return wrap(mx::fast::layer_norm(input, typed(weight, input.dtype()), typed(bias, input.dtype()), eps), x.device());
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, float eps) {
  const mx::array input = unwrap(x);
  return wrap(mx::fast::rms_norm(input, typed(weight, input.dtype()), eps), x.device());
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  const mx::array product = mx::matmul(unwrap(a), unwrap(b));
  return wrap(product, a.device(), {.flops = 2.0 * static_cast<double>(product.size() * a.size(-1))});
}

Tensor depthwise_conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias, int dilation, int stride) {
  const mx::array input = unwrap(x);
  const int channels = input.shape(1);
  const mx::array taps = mx::expand_dims(mx::astype(unwrap(weight), input.dtype()), 2);
  const mx::array y =
      mx::conv1d(mx::expand_dims(input, 0), mx::broadcast_to(taps, {channels, taps.shape(1), 1}), stride,
                 /*padding=*/0, dilation, /*groups=*/channels);
  const Tensor filtered = wrap(mx::squeeze(y, 0), x.device());
  return bias ? filtered + bias : filtered;
}

}  // namespace kinevox
