// All that is known of footage before reading it. For use inside this folder only.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "media/footage_scan.h"
#include "media/sound.h"

namespace kinevox {

// What makes a stored frame upright, in this order.
struct Turn {
  bool transpose = false;
  bool flip_across = false;
  bool flip_down = false;
};

struct FootageIndex {
  std::filesystem::path path;
  std::string field;

  int picture_stream = 0;
  AVRational time_base{};
  FrameStamps stamps;
  Timeline timeline;

  double pixel_aspect = 1;
  Turn turn;
  bool interlaced = false;

  int sound_stream = 0;
  std::optional<SoundFormat> sound;

  std::vector<std::string> warnings;

  // With square pixels, and upright.
  Size shown_size(const AVFrame& frame) const;
};

}  // namespace kinevox
