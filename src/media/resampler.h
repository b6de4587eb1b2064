#pragma once

#include <memory>
#include <span>
#include <vector>

#include "media/sound.h"

struct SwrContext;

namespace kinevox {

// Changes the rate and the speakers of sound as it comes. Between equal formats it passes through untouched.
class Resampler {
 public:
  Resampler(const SoundFormat& from, const SoundFormat& to);

  // For mono.
  Resampler(int from_rate, int to_rate) : Resampler(SoundFormat{from_rate, 1}, SoundFormat{to_rate, 1}) {}

  // Appends to `out` as much as the input so far decides.
  void push(std::span<const float> samples, std::vector<float>& out);

  // Appends the rest.
  void finish(std::vector<float>& out);

 private:
  void convert(const float* samples, int count, std::vector<float>& out);

  int from_channels_, to_channels_;
  std::shared_ptr<SwrContext> context_;  // Null between equal formats.
};

}  // namespace kinevox
