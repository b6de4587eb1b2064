#pragma once

#include <filesystem>

#include "media/picture.h"

namespace kinevox {

inline constexpr std::int64_t kMaxPhotoPixels = 250'000'000;
inline constexpr int kLargestPhotoSide = 4096;

// A photo as a viewer shows it: upright, in 8-bit sRGB through its own colour profile, and on white where it is
// transparent. It may be JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP; of several frames, the first is taken.
// One with a side over kLargestPhotoSide is scaled down to that. Anything else is an invalid_request for `image`.
Picture read_photo(const std::filesystem::path& path);

// Whether the file begins as one of those kinds.
bool is_photo(const std::filesystem::path& path);

// Upright, and not scaled down.
Size photo_size(const std::filesystem::path& path);

}  // namespace kinevox
