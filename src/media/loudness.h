// The level and the ends of one piece of mono speech.
#pragma once

#include <cstddef>
#include <span>

namespace kinevox {

// Both are within what audiobook shops ask for, and the ceiling leaves room for a lossy codec's overshoot.
inline constexpr double kSpeechLoudness = -20;  // LUFS.
inline constexpr double kSpeechCeiling = -3;    // dBFS.

// Brings the sound to kSpeechLoudness, as EBU R128 measures it, and bends the gain around any peak that would pass
// kSpeechCeiling. Silence stays as it is.
void level_speech(std::span<float> samples, int sample_rate);

struct SampleRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

// All but the silence at the two ends, of which a little stays for breath.
SampleRange find_speech(std::span<const float> samples, int sample_rate);

// Over a few milliseconds, so that a cut makes no click.
void fade_ends(std::span<float> samples, int sample_rate);

}  // namespace kinevox
