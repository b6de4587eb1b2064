#include "media/loudness.h"

#include <ebur128.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>
#include <numeric>
#include <vector>

#include "media/ffmpeg.h"

namespace kinevox {
namespace {

constexpr double kMostGain = 30;  // dB. What needs more is no speech.

double from_decibels(double level) { return std::pow(10, level / 20); }

// In LUFS. Minus infinity for silence.
double loudness_of(std::span<const float> samples, int sample_rate) {
  constexpr std::size_t kBlockMs = 400;  // The standard has no figure for less, so a short word is one short block.
  const std::unique_ptr<ebur128_state, FreeWith<ebur128_destroy>> meter(
      allocated(ebur128_init(/*channels=*/1, sample_rate, EBUR128_MODE_I)));
  if (ebur128_add_frames_float(meter.get(), samples.data(), samples.size()) != EBUR128_SUCCESS) throw std::bad_alloc();
  const std::size_t ms = 1000 * samples.size() / sample_rate;
  double loudness = -HUGE_VAL;
  if (ms > kBlockMs) {
    ebur128_loudness_global(meter.get(), &loudness);
  } else if (ms > 0) {
    ebur128_loudness_window(meter.get(), ms, &loudness);
  }
  return loudness;
}

// The gain falls ahead of a peak and recovers after it, too slowly to follow the waveform. Says whether it had to.
bool limit(std::span<float> samples, int sample_rate) {
  const auto ceiling = static_cast<float>(from_decibels(kSpeechCeiling));
  if (std::ranges::all_of(samples, [&](float x) { return std::abs(x) <= ceiling; })) return false;
  const float attack = 1 / (0.01F * sample_rate), release = 1 / (0.1F * sample_rate);
  std::vector<float> gains(samples.size());
  float gain = 1;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    gains[i] = gain = std::min(gain + release, ceiling / std::max(ceiling, std::abs(samples[i])));
  }
  gain = 1;
  for (std::size_t i = samples.size(); i-- > 0;) samples[i] *= gain = std::min(gain + attack, gains[i]);
  return true;
}

}  // namespace

void level_speech(std::span<float> samples, int sample_rate) {
  constexpr int kMostRounds = 3;  // Limiting takes some loudness away, which the next round makes up.
  double total = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    const double loudness = loudness_of(samples, sample_rate);
    const double gain = std::isfinite(loudness) ? std::min(kSpeechLoudness - loudness, kMostGain - total) : 0;
    total += gain;
    const auto factor = static_cast<float>(from_decibels(gain));
    for (float& x : samples) x *= factor;
    if (!limit(samples, sample_rate)) return;
  }
}

SampleRange find_speech(std::span<const float> samples, int sample_rate) {
  constexpr double kBelowLoudest = -45;           // dB.
  constexpr std::size_t kBefore = 3, kAfter = 6;  // Frames of 10 ms.
  const std::size_t frame = sample_rate / 100;
  std::vector<double> powers;
  for (std::size_t start = 0; start < samples.size(); start += frame) {
    const std::span<const float> part = samples.subspan(start, std::min(frame, samples.size() - start));
    powers.push_back(std::inner_product(part.begin(), part.end(), part.begin(), 0.0));
  }
  if (powers.empty()) return {};
  const double floor = std::ranges::max(powers) * from_decibels(2 * kBelowLoudest);
  const auto heard = [floor](double power) { return power >= floor; };
  const std::size_t first = std::ranges::find_if(powers, heard) - powers.begin();
  const std::size_t end = powers.rend() - std::find_if(powers.rbegin(), powers.rend(), heard);
  const std::size_t from = (first - std::min(first, kBefore)) * frame;
  return {from, std::min(samples.size(), (end + kAfter) * frame) - from};
}

void fade_ends(std::span<float> samples, int sample_rate) {
  const std::size_t length = std::min<std::size_t>(sample_rate / 250, samples.size() / 2);
  for (std::size_t i = 0; i < length; ++i) {
    const float gain = static_cast<float>(i) / length;
    samples[i] *= gain;
    samples[samples.size() - 1 - i] *= gain;
  }
}

}  // namespace kinevox
