// What hides the joins between footage and what the model made. Only the new frames and samples are ever changed.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "media/picture.h"

namespace kinevox::ltx {

// Of red, green and blue, in 8-bit levels. As it stands here, it changes nothing.
struct ColourCorrection {
  std::array<double, 3> gain = {1, 1, 1};
  std::array<double, 3> offset = {0, 0, 0};
};

// Undoes what the autoencoder did to the mean and the contrast of `original`, which it gave back as `decoded`. That is
// a few levels each time, but it would add up over a chain. The correction is never more than slight.
ColourCorrection match_colour(const Picture& decoded, const Picture& original);

// `share` of the way from one to the other.
ColourCorrection between(const ColourCorrection& from, const ColourCorrection& to, double share);

void correct(Picture& picture, const ColourCorrection& correction);

// Leaves `share` of `picture`, and takes the rest from `other`.
void dissolve(std::span<std::uint8_t> picture, std::span<const std::uint8_t> other, double share);

// The next three are of [samples, channels].

// `count` samples from `first`. Past either end the sound is mirrored, so that there is no click and no gap.
std::vector<float> excerpt(std::span<const float> sound, int channels, std::int64_t first, std::int64_t count);

// Fades `sound` in from the mirror image of what is heard just before it, over the length of that.
void lead_in(std::span<float> sound, std::span<const float> before, int channels);

// Likewise out, to what is heard just after it.
void lead_out(std::span<float> sound, std::span<const float> after, int channels);

}  // namespace kinevox::ltx
