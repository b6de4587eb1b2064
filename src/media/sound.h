// Sound of any number of channels, as [samples, channels] from −1 to 1.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "request/video.h"

namespace kinevox {

// The default is what the video models make.
struct SoundFormat {
  int sample_rate = 48000;
  int channels = 2;
  std::uint64_t speakers = 0;  // FFmpeg's mask of them. 0 is the usual ones for that many channels.

  bool operator==(const SoundFormat&) const = default;
};

// The nearest that a clip can hold: mono, stereo, 5.1 or 7.1, at one of AAC's rates.
SoundFormat nearest_clip_sound(const SoundFormat& format);

// The sample at which a frame begins.
std::int64_t first_sample_of(std::int64_t frame, Fraction fps, int sample_rate);

// The same sound at another rate and for other speakers, with no delay. Mono becomes stereo unchanged in both channels,
// stereo becomes mono as their mean, and stereo goes to the front left and right of 5.1.
std::vector<float> convert_sound(std::span<const float> samples, const SoundFormat& from, const SoundFormat& to);

}  // namespace kinevox
