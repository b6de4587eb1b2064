#include "pipelines/whisper/tape.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "models/whisper/config.h"

namespace kinevox::whisper {

Tape::Tape(const Recording& recording)
    : reader_(recording, 0, {.sample_rate = kSampleRate, .channels = 1}),
      length_(std::llround(recording.duration * kSampleRate)) {}

std::int64_t Tape::frames() const { return std::max<std::int64_t>(length_ / kFrameSamples, 1); }

std::vector<float> Tape::under_frames(std::int64_t first, int count) {
  const std::int64_t last = std::max<std::int64_t>(length_, kWindowFrames * kFrameSamples) - 1;
  const std::int64_t from = first * kFrameSamples - kFrameSpan / 2;
  const std::int64_t to = from + std::int64_t{count - 1} * kFrameSamples + kFrameSpan;

  if (const std::int64_t lacking = std::min(to, length_) - start_ - std::ssize(held_); lacking > 0) {
    const std::vector<float> more = reader_.read(lacking);
    held_.insert(held_.end(), more.begin(), more.end());
  }
  const std::int64_t done = std::clamp<std::int64_t>(from - start_, 0, std::ssize(held_));
  held_.erase(held_.begin(), held_.begin() + done);
  start_ += done;

  std::vector<float> samples(to - from);
  for (std::int64_t i = from; i < to; ++i) {
    const std::int64_t mirrored = last - std::abs(last - std::abs(i));
    samples[i - from] = mirrored < length_ ? held_.at(mirrored - start_) : 0;
  }
  return samples;
}

}  // namespace kinevox::whisper
