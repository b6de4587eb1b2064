// Test tones, and the ffmpeg program as another's reader and writer of them.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/files.h"
#include "support/scratch.h"

namespace kinevox {

inline std::vector<float> tone(double hertz, double amplitude, int rate, double seconds) {
  std::vector<float> samples(std::lround(rate * seconds));
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = amplitude * std::sin(2 * std::numbers::pi * hertz * i / rate);
  return samples;
}

// The amplitude of one frequency over the half second from 0.25 s, which is clear of any codec's delay.
inline double amplitude_at(double hertz, const std::vector<float>& samples, int rate) {
  double real = 0;
  double imaginary = 0;
  for (int i = 0; i < rate / 2; ++i) {
    real += samples.at(rate / 4 + i) * std::cos(2 * std::numbers::pi * hertz * i / rate);
    imaginary += samples.at(rate / 4 + i) * std::sin(2 * std::numbers::pi * hertz * i / rate);
  }
  return 4 * std::hypot(real, imaginary) / rate;
}

inline void run_in(const ScratchFolder& folder, const std::string& line) {
  const std::string command = fmt::format("cd '{}' && {}", folder.path().string(), line);
  // NOLINTNEXTLINE(bugprone-command-processor): the words are the tests' own.
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

inline void ffmpeg(const ScratchFolder& folder, const std::string& arguments) {
  run_in(folder, "ffmpeg -nostdin -v error -y " + arguments);
}

template <class T>
std::vector<T> values_in(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

}  // namespace kinevox
