// One pass over a clip's packets, decoding none. For use inside this folder only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "media/demuxer.h"
#include "media/timeline.h"

namespace kinevox {

// In the picture stream's time base.
struct FrameStamps {
  struct Key {
    std::int64_t shown = 0;
    std::int64_t decoded = 0;
  };

  std::vector<std::int64_t> frames;  // Rising.
  std::vector<Key> keys;  // Where decoding can begin. Empty if decoded frames have no stamps, and must be counted.
};

struct FootageScan {
  FrameStamps stamps;
  FileTimes times;
};

// Refuses a file that is cut short, or whose times make no one timeline.
FootageScan scan_footage(Demuxer& demuxer, int picture_stream, std::optional<int> sound_stream);

}  // namespace kinevox
