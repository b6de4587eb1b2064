#include "pipelines/whisper/voicing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/whisper/config.h"

namespace kinevox::whisper {
namespace {

constexpr std::size_t kTickSamples = std::size_t{kTickFrames} * kFrameSamples;
constexpr double kQuiet = 1e-3;  // Of the loudest tick's power: 30 dB under it.

// Attention runs a little ahead, so the word after a pause may get the pause and the end of the word before it.
constexpr std::size_t kPauseTicks = 10;
constexpr std::size_t kTailTicks = 12;

}  // namespace

Voicing::Voicing(std::span<const float> samples, double start) : start_(start) {
  std::vector<double> power;
  double loudest = 0;
  for (; samples.size() >= kTickSamples; samples = samples.subspan(kTickSamples)) {
    power.push_back(std::inner_product(samples.begin(), samples.begin() + kTickSamples, samples.begin(), 0.0));
    loudest = std::max(loudest, power.back());
  }
  for (const double tick : power) loud_.push_back(tick > kQuiet * loudest);
}

std::size_t Voicing::tick_at(double time) const {
  return std::clamp<std::int64_t>(std::llround((time - start_) / kTickSeconds), 0, std::ssize(loud_));
}

double Voicing::seconds_between(double start, double end) const {
  double seconds = 0;
  for (std::size_t tick = tick_at(start); tick < tick_at(end); ++tick) seconds += loud_[tick] ? kTickSeconds : 0;
  return seconds;
}

void Voicing::trim(TimedWord& word) const {
  std::size_t first = tick_at(word.start);
  std::size_t end = tick_at(word.end);
  while (first < end && !loud_[first]) ++first;
  while (first < end && !loud_[end - 1]) --end;
  if (first >= end) return;
  const auto last = loud_.begin() + end, pause = std::search_n(loud_.begin() + first, last, kPauseTicks, false);
  if (pause != last && static_cast<std::size_t>(pause - loud_.begin()) <= first + kTailTicks) {
    first = std::find(pause, last, true) - loud_.begin();
  }
  word.start = start_ + static_cast<double>(first) * kTickSeconds;
  word.end = start_ + static_cast<double>(end) * kTickSeconds;
}

}  // namespace kinevox::whisper
