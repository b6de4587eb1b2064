// The start of some speech, kept so that a model can clone the voice that it made up.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "server/http/form.h"

namespace kinevox::speech {

class VoiceSample {
 public:
  explicit VoiceSample(int sample_rate) : sample_rate_(sample_rate) {}

  // Mono PCM16. What comes after the first ten seconds is dropped.
  void add(std::string_view pcm);

  // Whether it is long and loud enough to clone.
  bool suffices() const;

  http::SpooledFile to_wav(const std::filesystem::path& folder) const;

 private:
  int sample_rate_;
  std::string pcm_;
};

}  // namespace kinevox::speech
