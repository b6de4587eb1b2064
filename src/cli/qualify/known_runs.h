// Figures that another implementation of LTX-2.3 has reached in BF16 on Apple's GPU, to set beside ours.
#pragma once

#include <cstdint>
#include <vector>

#include "cli/qualify/clip_size.h"

namespace kinevox {

struct KnownRun {
  const char* machine;
  ClipSize size;
  const char* engine;
  double wall_seconds;
  std::int64_t peak_bytes;
};

std::vector<ClipSize> known_sizes();

// Null unless the model, the device and the size are those of a known run. Its engine is the caller's to compare.
const KnownRun* find_known_run(const VideoModel& model, Device device, const ClipSize& size);

}  // namespace kinevox
