#include "tensor/volume.h"

#include <fmt/ranges.h>
#include <mlx/fast.h>

#include "tensor/mlx/bridge.h"
#include "tensor/mlx/formula.h"
#include "tensor/ops.h"

namespace kinevox {

struct Filter::Impl {
  Tensor weight;  // [out, frames, height, width, in]
  Tensor bias;    // [out]
};

namespace {

using Array = const mx::array&;

Tensor checked_volume(const Tensor& x) {
  require(x.shape().size() == 4, "a volume is [frames, height, width, channels], not {}", shape_text(x));
  return x;
}

}  // namespace

Filter::Filter(const Tensor& weight, const Tensor& bias, DType dtype, Device device) {
  mx::array taps = unwrap(weight);
  if (taps.ndim() == 4) taps = mx::expand_dims(taps, 2);
  require(taps.ndim() == 5, "cannot make a filter from {}", shape_text(weight));
  const int out = taps.shape(0);
  require(!bias || bias.shape() == Shape{out}, "a filter of {} outputs was given another number of biases", out);
  impl_ = std::make_shared<Impl>(
      Impl{.weight = wrap(mx::contiguous(mx::astype(mx::moveaxis(taps, 1, 4), to_mlx(dtype))), device),
           .bias = bias ? to_device(bias, device) : zeros({out}, device)});
}

Tensor conv3d(const Tensor& x, const Filter& filter, const Sweep& sweep, const Tensor& residual) {
  const mx::array weight = unwrap(filter.impl().weight);
  const mx::array bias = unwrap(filter.impl().bias);
  // Metal's fastest way, a 2D convolution for each frame of the filter, does not pad time.
  const mx::array input = unwrap(pad(checked_volume(x), 0, sweep.padding[0], sweep.padding[0]));
  const auto steps = [&](int axis, int padding) {
    return (input.shape(axis) + 2 * padding - weight.shape(axis + 1)) / sweep.stride.at(axis) + 1;
  };
  const Shape shape = {steps(0, 0), steps(1, sweep.padding[1]), steps(2, sweep.padding[2]), weight.shape(0)};
  require(!residual || residual.shape() == shape, "the residual must be [{}]", fmt::join(shape, ", "));

  // On a CPU, MLX lays the inputs under each window side by side. On a GPU it holds a result for each filter frame.
  const auto pixels = static_cast<double>(shape[0] * shape[1] * shape[2]);
  const auto products = pixels * static_cast<double>(weight.size());
  const double held = queue::on_gpu() ? pixels * weight.shape(0) * weight.shape(1) : products / weight.shape(0);
  const queue::Work work{.flops = 2 * products, .bytes = held * static_cast<double>(weight.itemsize())};
  return in_pieces(static_cast<int>(shape[0]), work, x.device(), [&](int begin, int end) {
    const mx::array seen = part(input, 0, begin * sweep.stride[0], (end - 1) * sweep.stride[0] + weight.shape(1));
    const mx::array y = mx::squeeze(
        mx::conv3d(mx::expand_dims(mx::astype(seen, weight.dtype()), 0), weight,
                   {sweep.stride[0], sweep.stride[1], sweep.stride[2]}, {0, sweep.padding[1], sweep.padding[2]}),
        0);
    const mx::array sum = residual ? fuse([](Array a, Array b, Array c) { return a + b + c; }, y, bias,
                                          part(unwrap(residual), 0, begin, end))
                                   : fuse([](Array a, Array b) { return a + b; }, y, bias);
    return mx::astype(sum, input.dtype());
  });
}

Tensor pixel_norm_silu(const Tensor& x, float eps, int before, int after) {
  require(before >= 0 && after >= 0, "cannot repeat frames {} and {} times", before, after);
  return pad(silu(rms_norm(checked_volume(x), {}, eps)), 0, before, after, Padding::replicate);
}

Tensor group_norm(const Tensor& x, int groups, const Tensor& weight, const Tensor& bias, float eps) {
  const mx::array input = unwrap(x);
  const int channels = input.shape(-1);
  require(groups > 0 && channels % groups == 0, "cannot normalise {} in {} groups", shape_text(x), groups);
  const mx::array grouped = mx::swapaxes(mx::reshape(input, {-1, groups, channels / groups}), 0, 1);
  const mx::array rows = mx::reshape(mx::astype(grouped, mx::float32), {groups, -1});
  const mx::array normed = mx::reshape(mx::fast::layer_norm(rows, std::nullopt, std::nullopt, eps), grouped.shape());
  const mx::array scaled = fuse([](Array y, Array gain, Array offset) { return y * gain + offset; },
                                mx::reshape(mx::swapaxes(normed, 0, 1), input.shape()), unwrap(weight), unwrap(bias));
  return wrap(mx::astype(scaled, input.dtype()), x.device(), {.bytes = 2 * static_cast<double>(rows.nbytes())});
}

}  // namespace kinevox
