#include "models/z_image/strips.h"

#include <algorithm>
#include <utility>

#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::z_image {
namespace {

constexpr float kEps = 1e-6F;

Tensor pixels_of(const Tensor& strip) { return reshape(strip, {-1, strip.size(3)}); }

Tensor row_of(const Tensor& strip, std::int64_t row) { return slice(strip, 1, row, row + 1); }

}  // namespace

Strips to_strips(const Tensor& picture, std::int64_t rows) {
  const Tensor volume = reshape(picture, {1, picture.size(0), picture.size(1), picture.size(2)});
  Strips strips;
  for (std::int64_t top = 0; top < picture.size(0); top += rows) {
    strips.push_back(slice(volume, 1, top, std::min(top + rows, picture.size(0))));
  }
  return strips;
}

Tensor join(const Strips& strips) {
  return reshape(concat(strips, 1), {-1, strips.front().size(2), strips.front().size(3)});
}

GroupNorm::GroupNorm(const Weights& w, int channels, int groups)
    : weight_(w.tensor("weight", {channels})), bias_(w.tensor("bias", {channels})), groups_(groups) {}

StripMap GroupNorm::over(const Strips& x) const {
  const std::int64_t channels = weight_.size(0);
  // The mean of what `of_pixels` gives, over each channel's group, as float32 [1, channels].
  const auto group_mean = [&](const StripMap& of_pixels) {
    Tensor total = zeros({1, channels}, weight_.device());
    std::int64_t pixels = 0;
    for (const Tensor& strip : x) {
      // Rows first, since one long sum in float32 would drift on an engine that adds in order.
      total = total + sum(reshape(sum(of_pixels(strip), 1), {-1, channels}), 0);
      pixels += strip.size(1) * strip.size(2);
    }
    const Tensor means = mean(reshape(total, {groups_, -1}), 1) * (1.0F / static_cast<float>(pixels));
    return reshape(repeat(means, 1, channels / groups_), {1, channels});
  };
  const Tensor centre = group_mean([](const Tensor& strip) { return cast(strip, DType::f32); });
  const Tensor variance = group_mean([&](const Tensor& strip) {
    const Tensor off = strip - centre;
    return off * off;
  });
  const Tensor gain = weight_ / sqrt(variance + kEps);
  return [affine = Modulation{.scale = gain + -1, .shift = bias_ - centre * gain}](const Tensor& strip) {
    return reshape(modulate(pixels_of(strip), affine, Norm::none, 0), strip.shape());
  };
}

Conv2d::Conv2d(const Weights& w, const Spec& spec)
    : spec_(spec),
      filter_(w.stored("weight", {spec.out, spec.in, spec.side, spec.side}), w.stored("bias", {spec.out}), w.dtype(),
              w.device()) {}

Strips Conv2d::operator()(Strips x, const StripMap& before, Strips residual) const {
  const auto take = [&](std::size_t i) {
    const Tensor strip = std::exchange(x[i], {});
    return before ? before(strip) : strip;
  };
  Tensor next = take(0);
  const Tensor edge = cast(zeros({1, 1, next.size(2), spec_.in}, next.device()), next.dtype());
  Tensor above = edge;
  residual.resize(x.size());
  Strips out;
  for (std::size_t i = 0; i < x.size(); ++i) {
    Tensor strip = std::exchange(next, i + 1 < x.size() ? take(i + 1) : edge);
    Sweep sweep;
    if (spec_.halves) {
      strip = pad(concat({strip, row_of(next, 0)}, 1), 2, 0, 1);
      sweep.stride = {1, 2, 2};
    } else if (spec_.side == 3) {
      strip = concat({above, strip, row_of(next, 0)}, 1);
      above = compact(row_of(strip, strip.size(1) - 2));
      sweep.padding = {0, 0, 1};
    }
    out.push_back(conv3d(strip, filter_, sweep, std::exchange(residual[i], {})));
  }
  return out;
}

}  // namespace kinevox::z_image
