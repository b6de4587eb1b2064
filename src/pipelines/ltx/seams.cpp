#include "pipelines/ltx/seams.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace kinevox::ltx {
namespace {

constexpr double kMostShift = 24, kMostGain = 1.1;
constexpr double kFlat = 4;  // A deviation that says nothing of contrast.

struct Spread {
  double mean, deviation;
};

Spread spread_of(const Picture& picture, int channel) {
  double sum = 0, squares = 0;
  for (std::size_t i = channel; i < picture.rgb.size(); i += 3) {
    sum += picture.rgb[i];
    squares += picture.rgb[i] * picture.rgb[i];
  }
  const double pixels = 1.0 * picture.size.width * picture.size.height, mean = sum / pixels;
  return {mean, std::sqrt(std::max(squares / pixels - mean * mean, 0.0))};
}

// `at` and `from` give the place in each, of the sample that is so far from the join.
template <class At, class From>
void fade(std::span<float> sound, std::span<const float> beyond, int channels, At at, From from) {
  const auto length = static_cast<std::int64_t>(std::min(beyond.size(), sound.size() / 2)) / channels;
  for (std::int64_t i = 0; i < length; ++i) {
    for (int channel = 0; channel < channels; ++channel) {
      float& sample = sound[at(i) * channels + channel];
      sample = std::lerp(beyond[from(i) * channels + channel], sample, static_cast<float>(i) / length);
    }
  }
}

auto from_the_end(std::size_t values, int channels) {
  return [last = static_cast<std::int64_t>(values) / channels - 1](std::int64_t i) { return last - i; };
}

}  // namespace

ColourCorrection match_colour(const Picture& decoded, const Picture& original) {
  ColourCorrection correction;
  for (int channel = 0; channel < 3; ++channel) {
    const Spread is = spread_of(decoded, channel), was = spread_of(original, channel);
    const double gain =
        std::clamp(std::max(was.deviation, kFlat) / std::max(is.deviation, kFlat), 1 / kMostGain, kMostGain);
    correction.gain[channel] = gain;
    correction.offset[channel] = is.mean * (1 - gain) + std::clamp(was.mean - is.mean, -kMostShift, kMostShift);
  }
  return correction;
}

ColourCorrection between(const ColourCorrection& from, const ColourCorrection& to, double share) {
  ColourCorrection correction;
  for (int channel = 0; channel < 3; ++channel) {
    correction.gain[channel] = std::lerp(from.gain[channel], to.gain[channel], share);
    correction.offset[channel] = std::lerp(from.offset[channel], to.offset[channel], share);
  }
  return correction;
}

void correct(Picture& picture, const ColourCorrection& correction) {
  for (int channel = 0; channel < 3; ++channel) {
    std::array<std::uint8_t, 256> levels{};
    for (int level = 0; level < 256; ++level) {
      levels[level] =
          std::lround(std::clamp(level * correction.gain[channel] + correction.offset[channel], 0.0, 255.0));
    }
    for (std::size_t i = channel; i < picture.rgb.size(); i += 3) picture.rgb[i] = levels[picture.rgb[i]];
  }
}

void dissolve(std::span<std::uint8_t> picture, std::span<const std::uint8_t> other, double share) {
  for (std::size_t i = 0; i < picture.size(); ++i) picture[i] = std::lround(other[i] + share * (picture[i] - other[i]));
}

std::vector<float> excerpt(std::span<const float> sound, int channels, std::int64_t first, std::int64_t count) {
  std::vector<float> samples(count * channels);
  const std::int64_t length = std::ssize(sound) / channels;
  for (std::int64_t i = 0; length > 0 && i < count; ++i) {
    const std::int64_t place = std::abs(first + i) % (2 * length);
    std::copy_n(&sound[std::min(place, 2 * length - 1 - place) * channels], channels, &samples[i * channels]);
  }
  return samples;
}

void lead_in(std::span<float> sound, std::span<const float> before, int channels) {
  fade(sound, before, channels, std::identity(), from_the_end(before.size(), channels));
}

void lead_out(std::span<float> sound, std::span<const float> after, int channels) {
  fade(sound, after, channels, from_the_end(sound.size(), channels), std::identity());
}

}  // namespace kinevox::ltx
