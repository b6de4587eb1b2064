// A recording as Whisper reads it: in mono at its rate, front to back, with no more than a window of it in memory.
#pragma once

#include <cstdint>
#include <vector>

#include "media/sound_reader.h"

namespace kinevox::whisper {

class Tape {
 public:
  explicit Tape(const Recording& recording);

  // Of the spectrogram, with sound in them.
  std::int64_t frames() const;

  // The samples under `count` frames. As in transformers, a recording is filled up to one window with silence, and then
  // mirrored at both ends. `first` is never less than it was in the call before.
  std::vector<float> under_frames(std::int64_t first, int count);

 private:
  SoundReader reader_;
  std::int64_t length_;  // In samples.
  std::int64_t start_ = 0;
  std::vector<float> held_;  // From `start_` on.
};

}  // namespace kinevox::whisper
