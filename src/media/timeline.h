// When a clip's frames are shown, and the constant rate at which a model sees them. For use inside this folder only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "request/video.h"

namespace kinevox {

// What a file says, in seconds on its own clock.
struct FileTimes {
  struct Interval {
    double start = 0;
    double end = 0;
  };

  std::vector<double> frames;  // Rising, and not empty.
  double end = 0;              // Of the last frame.
  double tick = 0;             // To which they were rounded.
  std::vector<Fraction> stated_rates;
  std::optional<Interval> sound;

  double duration() const;
};

// A clip's own frames. Where the sound begins before the picture or outlasts it, the first or last frame is shown.
// A slot is a frame of some constant rate. Each own frame belongs to the slot whose start is nearest.
struct Timeline {
  explicit Timeline(const FileTimes& file);

  double origin = 0;  // On the file's clock. All other times count from it.
  double duration = 0;
  bool even = false;          // Whether the own frames have a constant rate,
  Fraction own_rate;          // which is this. Otherwise it is their mean.
  std::vector<double> times;  // Of the own frames. The first is 0.
  int lead = 0;               // How many of them come before the file's first, and repeat it.
  Fraction fps;               // For a model.

  // How many it takes to cover the duration.
  int slots(Fraction rate) const;

  // How many own frames belong to earlier slots.
  int frames_before(std::int64_t slot, Fraction rate) const;

  // The own frame that a slot shows.
  int frame_at(std::int64_t slot, Fraction rate) const;

  double duration_of(int frame) const;

  // Whether it lasts too long to be part of a motion.
  bool is_held(int frame) const { return duration_of(frame) > 0.25; }
};

}  // namespace kinevox
