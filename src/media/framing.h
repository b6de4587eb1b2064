// Frames between a clip's size and a model's. Each takes and gives sRGB [some, height, width, 3].
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "request/video.h"

namespace kinevox {

// Bicubic, and antialiased.
std::vector<std::uint8_t> scale_frames(std::span<const std::uint8_t> rgb, Size from, Size to);

// Keeps the top left corner. A side that grows repeats its last pixels, and one that shrinks is cut.
std::vector<std::uint8_t> pad_or_trim_frames(std::span<const std::uint8_t> rgb, Size from, Size to);

// The same shape with no side over `longest_side`. It is never larger.
Size size_within(Size size, int longest_side);

}  // namespace kinevox
