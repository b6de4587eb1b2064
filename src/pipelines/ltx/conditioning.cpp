#include "pipelines/ltx/conditioning.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "media/canny.h"
#include "media/frame_reader.h"
#include "media/framing.h"
#include "models/ltx/audio/encoder.h"
#include "pipelines/ltx/depth.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

static_assert(kHeardFormat.sample_rate == AudioEncoder::kSampleRate);

Tensor covering(const Picture& picture, Size size) {
  return from_floats(cover(picture, size), {1, size.height, size.width, 3}, kHost);
}

// A control video's frames, of which some may be skipped.
class ControlFrames {
 public:
  ControlFrames(const Footage& footage, int first, const Canvas& canvas, Size size,
                std::function<Picture(Picture, int)> draw)
      : reader_(footage, first, canvas.picture), canvas_(canvas), size_(size), draw_(std::move(draw)) {}

  Tensor read(int first, int count) {
    for (; next_ < first; ++next_) reader_.read(1);
    std::vector<Tensor> frames;
    for (; next_ < first + count; ++next_) {
      const Picture drawn = draw_({canvas_.picture, reader_.read(1)}, next_);
      frames.push_back(covering({canvas_.padded, pad_or_trim_frames(drawn.rgb, drawn.size, canvas_.padded)}, size_));
    }
    return concat(frames, 0);
  }

 private:
  FrameReader reader_;
  Canvas canvas_;
  Size size_;
  std::function<Picture(Picture, int)> draw_;
  int next_ = 0;
};

}  // namespace

ClipImage image_for(const Picture& photo, const Canvas& canvas, LtxVersion version, int frame, double strength) {
  // Each version was trained on frames of its own quality.
  const Picture coded = recompress(photo, /*crf=*/version == LtxVersion::v2_3 ? 33 : 18);
  const auto at = [&](int divisor) {
    const Size size{(canvas.picture.width + divisor - 1) / divisor, (canvas.picture.height + divisor - 1) / divisor};
    const Tensor tall =
        pad(covering(coded, size), 1, 0, canvas.padded.height / divisor - size.height, Padding::replicate);
    return pad(tall, 2, 0, canvas.padded.width / divisor - size.width, Padding::replicate);
  };
  return {.half_size = at(2), .full_size = at(1), .frame = frame, .strength = static_cast<float>(strength)};
}

FrameSource frames_for(const Footage& footage, int first, const Canvas& canvas) {
  return [reader = std::make_shared<FrameReader>(footage, first, canvas.picture), canvas](int, int count) {
    const std::vector<std::uint8_t> rgb = pad_or_trim_frames(reader->read(count), canvas.picture, canvas.padded);
    std::vector<float> values(rgb.size());
    std::ranges::transform(rgb, values.begin(), [](std::uint8_t level) { return level / 127.5F - 1; });
    return from_floats(values, {count, canvas.padded.height, canvas.padded.width, 3}, kHost);
  };
}

Tensor WindowSounds::read(int first, int frames) {
  constexpr int kChannels = kHeardFormat.channels;
  const std::int64_t from = first_sample_of(first, fps_, kHeardFormat.sample_rate);
  const std::int64_t passed = from - std::exchange(held_from_, from);
  // A single frame's worth is less than one window of the spectrogram.
  const std::int64_t count =
      std::max<std::int64_t>(first_sample_of(frames, fps_, kHeardFormat.sample_rate), kHeardFormat.sample_rate / 10);
  const std::vector<float> more =
      reader_.read(std::max<std::int64_t>(0, passed + count - std::ssize(held_) / kChannels));
  held_.insert(held_.end(), more.begin(), more.end());
  held_.erase(held_.begin(), held_.begin() + passed * kChannels);
  return from_floats(std::span(held_).first(count * kChannels), {count, kChannels}, kHost);
}

std::optional<ClipControl> control_for(const Control& control, const Footage& footage, const VideoWindow& window,
                                       const Canvas& canvas, const Adapters& adapters,
                                       const std::filesystem::path& depth_model, Device device) {
  const int left = footage.format().frames - window.origin;
  if (left <= 0) return std::nullopt;
  const int frames = std::min(window.frames, whole_window(left).frames);
  // The depth model is let go with the last frames that may be asked for, before the transformer needs its memory.
  const int last = frames - 1 - 8 * (adapters.scale.time - 1);
  auto draw = [=, type = control.type, painter = std::optional<DepthPainter>()](Picture frame, int index) mutable {
    if (type == Control::Type::as_given) return frame;
    if (type == Control::Type::canny) return canny(frame);
    if (!painter) painter.emplace(depth_model, device);
    Picture depth = (*painter)(frame);
    if (index >= last) painter.reset();
    return depth;
  };
  const int divisor = (control.one_stage ? 1 : 2) * adapters.scale.space;
  const auto reader = std::make_shared<ControlFrames>(
      footage, window.origin, canvas, Size{canvas.padded.width / divisor, canvas.padded.height / divisor},
      std::move(draw));
  return ClipControl{.picture = [reader](int first, int count) { return reader->read(first, count); },
                     .frames = frames,
                     .scale = adapters.scale,
                     .strength = static_cast<float>(control.strength),
                     .loras = adapters.control};
}

}  // namespace kinevox::ltx
