// When a stretch of sound is not silent. Attention alone gives a pause to the word beside it.
#pragma once

#include <span>
#include <vector>

#include "request/transcription.h"

namespace kinevox::whisper {

class Voicing {
 public:
  // At Whisper's rate, from `start` seconds on.
  Voicing(std::span<const float> samples, double start);

  // How much of the time from `start` to `end` has sound.
  double seconds_between(double start, double end) const;

  // Takes the silence off both ends of a word, unless it has nothing else.
  void trim(TimedWord& word) const;

 private:
  std::size_t tick_at(double time) const;

  double start_;
  std::vector<bool> loud_;  // For each tick.
};

}  // namespace kinevox::whisper
