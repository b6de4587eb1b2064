#include "server/speech/voice_sample.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "jobs/wav_header.h"

namespace kinevox::speech {
namespace {

constexpr std::size_t kSampleBytes = 2;
constexpr std::size_t kLeastSeconds = 1;
constexpr std::size_t kMostSeconds = 10;
constexpr int kLeastSwing = 128;  // From trough to peak. Twice that of a recording that is refused as silent.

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
  http::SpooledFile file(folder);
  file.append(wav_header(sample_rate_, pcm_.size()) + pcm_);
  return file;
}

}  // namespace kinevox::speech
