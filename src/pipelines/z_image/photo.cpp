#include "pipelines/z_image/photo.h"

#include <algorithm>
#include <cmath>

#include "media/framing.h"
#include "request/image_rules.h"
#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

// The largest part in the middle that has the shape of `size`.
Picture middle_of(const Picture& photo, Size size) {
  const Size whole = photo.size;
  const double scale = std::min(1.0 * whole.width / size.width, 1.0 * whole.height / size.height);
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  Picture part{.size = {scaled(size.width), scaled(size.height)}};
  const std::ptrdiff_t left = (whole.width - part.size.width) / 2;
  const std::ptrdiff_t top = (whole.height - part.size.height) / 2;
  for (std::ptrdiff_t row = top; row < top + part.size.height; ++row) {
    const auto start = photo.rgb.begin() + 3 * (row * whole.width + left);
    part.rgb.insert(part.rgb.end(), start, start + 3 * part.size.width);
  }
  return part;
}

}  // namespace

Tensor to_canvas(const Picture& photo, Size size) {
  const Picture part = middle_of(photo, size);
  const Size padded = padded_size(size);
  const std::vector<std::uint8_t> rgb = pad_or_trim_frames(scale_frames(part.rgb, part.size, size), size, padded);
  std::vector<float> values(rgb.size());
  std::ranges::transform(rgb, values.begin(), [](std::uint8_t level) { return level / 127.5F - 1; });
  return from_floats(values, {padded.height, padded.width, 3}, kHost);
}

Picture from_canvas(const Tensor& canvas, Size size) {
  return {size, to_bytes(to_pixels(slice(slice(canvas, 0, 0, size.height), 1, 0, size.width)))};
}

}  // namespace kinevox::z_image
