// What every pipeline sends its sink goes through this, which keeps the sink's promises and counts the time.
#pragma once

#include <cstdint>
#include <span>

#include "pipelines/speech.h"

namespace kinevox {

class SpeechOutput {
 public:
  SpeechOutput(const SpeechSink& sink, int sample_rate) : sink_(sink), sample_rate_(sample_rate) {}

  // Samples that are not finite are a generation_failed error.
  void write(std::span<const float> samples);
  void write_silence(std::size_t count);

  // `held` is the seconds of speech that are made but not yet written. What is reported never goes back, though a retry
  // may.
  void report(double fraction, double held = 0);

  double duration() const { return static_cast<double>(written_) / sample_rate_; }

 private:
  const SpeechSink& sink_;
  int sample_rate_;
  std::int64_t written_ = 0;
  SpeechProgress progress_;
};

}  // namespace kinevox
