// BMP, which libvips reads only through ImageMagick. For use inside this folder only.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "request/video.h"

namespace kinevox {

struct Bitmap {
  Size size;
  std::vector<std::uint8_t> rgba;
};

// Nothing if the file is damaged or has over `max_pixels`.
std::optional<Bitmap> decode_bitmap(std::string_view bytes, std::int64_t max_pixels);

}  // namespace kinevox
