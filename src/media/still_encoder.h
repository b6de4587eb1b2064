#pragma once

#include <optional>
#include <string>

#include "media/picture.h"
#include "request/image.h"

namespace kinevox {

struct StillOptions {
  ImageFormat format = ImageFormat::jpeg;
  std::optional<int> quality;  // Of JPEG and WebP, from 1 to 100. The default is 90.
  std::string recipe;          // UTF-8. Unless it is empty, it goes in the file's XMP as dc:description.
};

// The bytes of a file.
std::string encode_still(const Picture& picture, const StillOptions& options);

// A JPEG that is scaled down to `longest_side`.
std::string encode_preview(const Picture& picture, int longest_side);

}  // namespace kinevox
