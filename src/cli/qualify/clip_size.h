#pragma once

#include <string>

#include "request/video.h"

namespace kinevox {

struct ClipSize {
  Size picture;
  int frames = 0;

  bool operator==(const ClipSize&) const = default;
};

// "896x512x121". Refuses one that LTX-2 does not make.
ClipSize parse_clip_size(const std::string& text);

std::string to_string(const ClipSize& size);

}  // namespace kinevox
