#include "media/framing.h"

#include <algorithm>
#include <cmath>

#include "media/video_frames.h"

namespace kinevox {
namespace {

std::size_t bytes_of(Size size) { return std::size_t{3} * size.width * size.height; }

}  // namespace

std::vector<std::uint8_t> scale_frames(std::span<const std::uint8_t> rgb, Size from, Size to) {
  if (from == to) return {rgb.begin(), rgb.end()};
  // Each colour is scaled as a grey plane, since swscale would take RGB through YUV.
  const Scaler scaler(
      allocated(sws_getContext(from.width, from.height, AV_PIX_FMT_GRAY8, to.width, to.height, AV_PIX_FMT_GRAY8,
                               SWS_BICUBIC | SWS_ACCURATE_RND, nullptr, nullptr, nullptr)),
      sws_freeContext);
  const Frame before = make_video_frame(from, AV_PIX_FMT_GRAY8);
  const Frame after = make_video_frame(to, AV_PIX_FMT_GRAY8);
  const std::size_t frames = rgb.size() / bytes_of(from);
  std::vector<std::uint8_t> scaled(frames * bytes_of(to));
  for (std::size_t plane = 0; plane < 3 * frames; ++plane) {
    const std::uint8_t* in = &rgb[plane / 3 * bytes_of(from) + plane % 3];
    for (int y = 0; y < from.height; ++y) {
      std::uint8_t* row = before->data[0] + y * before->linesize[0];
      for (int x = 0; x < from.width; ++x) row[x] = in[3 * (y * from.width + x)];
    }
    check_av(sws_scale(scaler.get(), before->data, before->linesize, 0, from.height, after->data, after->linesize),
             "scale a frame");
    std::uint8_t* out = &scaled[plane / 3 * bytes_of(to) + plane % 3];
    for (int y = 0; y < to.height; ++y) {
      const std::uint8_t* row = after->data[0] + y * after->linesize[0];
      for (int x = 0; x < to.width; ++x) out[3 * (y * to.width + x)] = row[x];
    }
  }
  return scaled;
}

std::vector<std::uint8_t> pad_or_trim_frames(std::span<const std::uint8_t> rgb, Size from, Size to) {
  const int kept = std::min(from.width, to.width);
  std::vector<std::uint8_t> result(rgb.size() / bytes_of(from) * bytes_of(to));
  auto out = result.begin();
  for (; !rgb.empty(); rgb = rgb.subspan(bytes_of(from))) {
    for (int y = 0; y < to.height; ++y) {
      const auto row = rgb.subspan(std::size_t{3} * from.width * std::min(y, from.height - 1), 3 * kept);
      out = std::ranges::copy(row, out).out;
      for (int x = kept; x < to.width; ++x) out = std::ranges::copy(row.last(3), out).out;
    }
  }
  return result;
}

Size size_within(Size size, int longest_side) {
  const double scale = std::min(1.0, static_cast<double>(longest_side) / std::max(size.width, size.height));
  const auto side = [&](int pixels) { return std::max(1, static_cast<int>(std::lround(pixels * scale))); };
  return {side(size.width), side(size.height)};
}

}  // namespace kinevox
