#include "media/sound.h"

#include <algorithm>
#include <array>

#include "media/ffmpeg.h"
#include "media/resampler.h"

namespace kinevox {

SoundFormat nearest_clip_sound(const SoundFormat& format) {
  constexpr std::array kRates = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000};
  const auto rate = std::ranges::lower_bound(kRates, format.sample_rate);
  const int channels = format.channels <= 2 ? format.channels : format.channels <= 6 ? 6 : format.channels <= 8 ? 8 : 2;
  return {.sample_rate = rate != kRates.end() ? *rate : kRates.back(), .channels = channels};
}

std::int64_t first_sample_of(std::int64_t frame, Fraction fps, int sample_rate) {
  return av_rescale_q(frame, {fps.denominator, fps.numerator}, {1, sample_rate});
}

std::vector<float> convert_sound(std::span<const float> samples, const SoundFormat& from, const SoundFormat& to) {
  Resampler resampler(from, to);
  std::vector<float> converted;
  resampler.push(samples, converted);
  resampler.finish(converted);
  converted.resize(av_rescale(std::ssize(samples) / from.channels, to.sample_rate, from.sample_rate) * to.channels);
  return converted;
}

}  // namespace kinevox
