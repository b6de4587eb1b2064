#include "media/frame_reader.h"

#include <algorithm>
#include <utility>

#include "media/frame_converter.h"
#include "media/own_frames.h"

namespace kinevox {

class FrameReader::Impl {
 public:
  Impl(const Footage& footage, int first, Size size)
      : footage_(footage), slot_(first), frames_(footage_.index()), converter_(footage, size) {}

  const std::vector<std::uint8_t>& next() {
    const VideoFormat& format = footage_.format();
    const AVFrame& frame =
        frames_.at(footage_.index().timeline.frame_at(std::min(slot_++, format.frames - 1), format.fps));
    if (std::exchange(converted_, frame.pts) != frame.pts) rgb_ = converter_.to_rgb(frame);
    return rgb_;
  }

 private:
  Footage footage_;
  int slot_;
  OwnFrames frames_;
  FrameConverter converter_;
  std::int64_t converted_ = -1;
  std::vector<std::uint8_t> rgb_;
};

FrameReader::FrameReader(const Footage& footage, int first, Size size)
    : impl_(std::make_unique<Impl>(footage, first, size)) {}

FrameReader::FrameReader(FrameReader&&) noexcept = default;
FrameReader::~FrameReader() = default;

std::vector<std::uint8_t> FrameReader::read(int count) {
  std::vector<std::uint8_t> frames;
  for (int i = 0; i < count; ++i) {
    const std::vector<std::uint8_t>& rgb = impl_->next();
    frames.reserve(rgb.size() * count);
    frames.insert(frames.end(), rgb.begin(), rgb.end());
  }
  return frames;
}

}  // namespace kinevox
