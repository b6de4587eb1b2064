#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "media/footage.h"

namespace kinevox {

// The frames of footage's timeline, in order. It seeks, so where it begins costs nothing.
class FrameReader {
 public:
  // Each frame is stretched to `size`.
  FrameReader(const Footage& footage, int first, Size size);
  FrameReader(FrameReader&&) noexcept;
  ~FrameReader();

  // The next frames, as sRGB [count, height, width, 3]. Before the timeline and after it, its nearest frame repeats.
  std::vector<std::uint8_t> read(int count);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
