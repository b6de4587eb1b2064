// A window's tokens as timed segments, and where the next window begins.
#pragma once

#include <span>
#include <vector>

#include "models/whisper/config.h"

namespace kinevox::whisper {

struct Segment {
  int start = 0;  // Ticks from the start of the window.
  int end = 0;
  std::vector<int> text;
};

struct Segmented {
  std::vector<Segment> segments;
  int ticks_done = 0;  // At least one. A segment that was left open is heard again, from its start.
};

// `ticks` is how much of the window holds sound.
Segmented cut_into_segments(std::span<const int> tokens, const SpecialTokens& special, int ticks);

}  // namespace kinevox::whisper
