// Still pictures, and what is done to one before a video model is conditioned on it.
#pragma once

#include <cstdint>
#include <vector>

#include "request/video.h"

namespace kinevox {

struct Picture {
  Size size;
  std::vector<std::uint8_t> rgb;  // sRGB, [height, width, 3]
};

// The picture after a trip through one H.264 frame of this quality, cut to even sides. The models were trained on
// frames of compressed video, and tend to leave a cleaner picture standing still.
Picture recompress(const Picture& picture, int crf);

// Scales the picture to cover `size` and keeps its middle, as [height, width, 3] from −1 to 1. The scaling is bilinear
// with no antialiasing, as in the models' reference.
std::vector<float> cover(const Picture& picture, Size size);

}  // namespace kinevox
