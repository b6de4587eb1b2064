#include "server/speech/voice_sample.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace kinevox::speech {
namespace {

constexpr std::size_t kSampleBytes = 2;
constexpr std::size_t kLeastSeconds = 1;
constexpr std::size_t kMostSeconds = 10;
constexpr int kLeastSwing = 128;  // From trough to peak. Twice that of a recording that is refused as silent.

std::string little_endian(std::size_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  return text;
}

std::string chunk(const char* name, const std::string& content) {
  return name + little_endian(content.size(), 4) + content;
}

}  // namespace

void VoiceSample::add(std::string_view pcm) {
  pcm_ += pcm.substr(0, kMostSeconds * sample_rate_ * kSampleBytes - pcm_.size());
}

bool VoiceSample::suffices() const {
  std::vector<std::int16_t> samples(pcm_.size() / kSampleBytes);
  if (samples.size() < kLeastSeconds * sample_rate_) return false;
  std::memcpy(samples.data(), pcm_.data(), samples.size() * kSampleBytes);
  const auto [low, high] = std::ranges::minmax(samples);
  return high - low >= kLeastSwing;
}

http::SpooledFile VoiceSample::to_wav(const std::filesystem::path& folder) const {
  // PCM, one channel, samples and bytes a second, bytes and bits a sample.
  const std::string format = little_endian(1, 2) + little_endian(1, 2) + little_endian(sample_rate_, 4) +
                             little_endian(sample_rate_ * kSampleBytes, 4) + little_endian(kSampleBytes, 2) +
                             little_endian(8 * kSampleBytes, 2);
  http::SpooledFile file(folder);
  file.append(chunk("RIFF", "WAVE" + chunk("fmt ", format) + chunk("data", pcm_)));
  return file;
}

}  // namespace kinevox::speech
