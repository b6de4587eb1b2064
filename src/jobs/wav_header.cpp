#include "jobs/wav_header.h"

namespace kinevox {
namespace {

constexpr std::size_t kSampleBytes = 2;

std::string little_endian(std::size_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  return text;
}

}  // namespace

std::string wav_header(int sample_rate, std::size_t bytes) {
  // PCM, one channel, samples and bytes a second, bytes and bits a sample.
  const std::string format = little_endian(1, 2) + little_endian(1, 2) + little_endian(sample_rate, 4) +
                             little_endian(sample_rate * kSampleBytes, 4) + little_endian(kSampleBytes, 2) +
                             little_endian(8 * kSampleBytes, 2);
  const std::string chunks = "WAVEfmt " + little_endian(format.size(), 4) + format + "data" + little_endian(bytes, 4);
  return "RIFF" + little_endian(chunks.size() + bytes, 4) + chunks;
}

}  // namespace kinevox
