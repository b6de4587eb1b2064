// A look at any photo, clip or recording, for showing it to a user. Errors name the field `file`.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "media/picture.h"
#include "request/media.h"

namespace kinevox {

// `peaks` is the length of the waveform. `advanced` is called now and then while that is made, and may throw.
MediaInfo describe_media(const std::filesystem::path& path, int peaks, const std::function<void()>& advanced);

// A JPEG of a photo, or of the frame that a clip shows at `seconds`, scaled down to `longest_side`. If there is a
// `draw`, the JPEG is of what that makes of the picture.
std::string still_of(const std::filesystem::path& path, double seconds, int longest_side,
                     const std::function<Picture(const Picture&)>& draw = {});

}  // namespace kinevox
