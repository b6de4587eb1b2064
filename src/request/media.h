// What a worker can tell of a photo, a clip or a recording.
#pragma once

#include <optional>
#include <vector>

#include "request/video.h"

namespace kinevox {

struct MediaInfo {
  std::optional<Size> size;     // As it is shown. Absent for a recording.
  std::optional<Fraction> fps;  // Of a clip.
  double duration = 0;          // In seconds. 0 for a photo.
  bool sound = false;
  std::vector<float> waveform;  // The peak of each of some equal stretches of the duration, from 0 to 1.

  bool operator==(const MediaInfo&) const = default;
};

}  // namespace kinevox
