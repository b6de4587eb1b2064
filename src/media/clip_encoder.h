// Frames and stereo sound to an MP4 that plays anywhere: H.264 in BT.709, and AAC.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "request/video.h"

namespace kinevox {

class ClipEncoder {
 public:
  static constexpr int kSampleRate = 48000;

  // Writes to `fd`, which stays the caller's and which errors call `name`. A regular file has its index at the start;
  // anything else gets fragments. `comment` goes in the metadata unless it is empty.
  ClipEncoder(int fd, std::string name, const VideoFormat& format, const std::string& comment);
  ~ClipEncoder();

  // All of the sound, as [samples, 2] from −1 to 1, before the first frames. It is cut, or filled out with silence, to
  // the length of the frames. Without it the clip is silent.
  void set_sound(std::vector<float> samples);

  // The next frames, as sRGB [some, height, width, 3]. x264 encodes them on threads of its own.
  void write_frames(std::span<const std::uint8_t> rgb);

  // After the last frame. The output is not whole without this.
  void finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
