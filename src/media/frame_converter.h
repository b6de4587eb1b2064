// Footage's stored frames, made upright, of one size and in BT.709. For use inside this folder only.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "media/filter_graph.h"
#include "media/footage.h"
#include "media/tone_map.h"
#include "media/video_frames.h"

namespace kinevox {

class FrameConverter {
 public:
  // The footage's format is stretched to `size`.
  FrameConverter(const Footage& footage, Size size) : footage_(footage), size_(size) {}

  std::vector<std::uint8_t> to_rgb(const AVFrame& frame);

  // As ColourConverter makes it. A frame that is so already keeps every value.
  Frame to_yuv(const AVFrame& frame);

 private:
  Size scaled_size(const AVFrame& frame) const;
  Frame filter(const AVFrame& frame, AVPixelFormat format);

  Footage footage_;
  Size size_;
  std::string description_;
  std::optional<FilterGraph> graph_;
  std::optional<ToneMap> tone_map_;
  std::optional<ColourConverter> colours_;
};

}  // namespace kinevox
