// When a clip that is being written shows each frame. For use inside this folder only.
#pragma once

#include <cstdint>
#include <vector>

#include "media/ffmpeg.h"
#include "media/footage.h"

namespace kinevox {

// It stands at a slot of the clip's timeline. If the first source has a constant rate, the clip has that rate
// throughout, and a tick is a frame. Otherwise ticks are fine, and each frame of a source keeps its own time.
class ClipClock {
 public:
  struct Showing {
    std::int64_t tick = 0;
    int frame = 0;  // Among the source's own.
  };

  ClipClock(const VideoFormat& format, const std::vector<Footage>& sources);

  bool even() const { return ticks_per_slot_ > 0; }
  AVRational time_base() const { return time_base_; }
  std::int64_t most_frames() const { return most_frames_; }

  // Each of these two moves on by a slot. This one is for a frame that belongs to no source,
  std::vector<Showing> show_new();

  // and this for `slot` of a source. Where the source holds one frame for long, a picture that `changes` gets a showing
  // that the source lacks.
  std::vector<Showing> show(const Footage& source, int slot, bool changes);

  // Of the slots so far.
  int slots() const { return slot_; }
  std::int64_t end() const { return end_; }
  double seconds() const { return static_cast<double>(end_) * av_q2d(time_base_); }

 private:
  std::int64_t tick_of(int slot) const;

  VideoFormat format_;
  int ticks_per_slot_ = 1;  // 0 if they are fine.
  AVRational time_base_{};
  std::int64_t most_frames_ = 0;
  int slot_ = 0;
  std::int64_t end_ = 0;
  const FootageIndex* last_source_ = nullptr;
};

}  // namespace kinevox
