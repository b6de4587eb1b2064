// Frames and sound to an MP4 that plays anywhere: H.264 in BT.709, and AAC. The picture and the sound are each given in
// order, on a timeline of the format's rate. Memory stays bounded if sound is added before the frames that it goes
// with.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "media/footage.h"
#include "media/sound_reader.h"
#include "request/video.h"

namespace kinevox {

struct ClipOptions {
  std::optional<SoundFormat> sound = SoundFormat{};  // As nearest_clip_sound() gives it. Absent for no sound track.

  // All the footage whose frames will be copied or replaced, each of the clip's size and rate. With any, the quality is
  // high enough to bear many edits.
  std::vector<Footage> sources;

  std::optional<int> gpu;  // The NVIDIA GPU whose encoder takes the place of x264, if it works.
};

class ClipEncoder {
 public:
  // Writes to `fd`, which stays the caller's and which errors call `name`. A regular file has its index at the start;
  // anything else gets fragments. `comment` goes in the metadata unless it is empty. A size with an odd side is 4:4:4,
  // since 4:2:0 cannot have one.
  ClipEncoder(int fd, std::string name, const VideoFormat& format, const std::string& comment,
              const ClipOptions& options = {});
  ~ClipEncoder();

  // The next sound, in the options' format. In the end it is cut, or filled out with silence, to the clip's length.
  void add_sound(std::vector<float> samples);

  // The same for the next `count` samples of `reader`, which is read only as the frames advance.
  void add_sound(SoundReader reader, std::int64_t count);

  // The next frames, as sRGB [some, height, width, 3].
  void write_frames(std::span<const std::uint8_t> rgb);

  // The same for frames that take the place of those of `source` from `first` on. They are shown at the times of its
  // own, so a variable or high rate is kept, and the count of frames with it.
  void replace_frames(const Footage& source, int first, std::span<const std::uint8_t> rgb);

  // The next frames are those of `source` in `span`: its own, at their own times, with no trip through RGB if they are
  // in BT.709. `advanced` is told how many of the span are done, and may throw.
  void copy_frames(const Footage& source, FrameSpan span, const std::function<void(int)>& advanced);

  // Of the picture: "libx264" or "h264_nvenc".
  std::string encoder_name() const;

  // The frames so far, and their mean rate. A source's own frames may make them differ from the timeline's.
  VideoFormat written() const;

  // After all the frames of the format. The output is not whole without this.
  void finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
