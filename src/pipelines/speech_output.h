// What every narrator makes goes through this, which keeps the sink's promises and counts the time.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "pipelines/reading.h"
#include "request/speech.h"

namespace kinevox {

// Where speech goes as it is made. Any of these may throw to abandon the request.
struct SpeechSink {
  bool live = false;  // Someone is listening, so the first samples should come early.

  // Finite mono samples from -1 to 1.
  std::function<void(std::span<const float>)> samples = [](std::span<const float>) {};

  SpeechEvents events;
};

class SpeechOutput {
 public:
  SpeechOutput(SpeechSink sink, int sample_rate, Pauses pauses, std::optional<std::int64_t> max_samples)
      : sink_(std::move(sink)),
        sample_rate_(sample_rate),
        pauses_(pauses),
        max_samples_(max_samples.value_or(std::numeric_limits<std::int64_t>::max())) {}

  const SpeechSink& sink() const { return sink_; }

  // Samples that are not finite are a generation_failed error.
  void write(std::span<const float> samples);

  // The silence that follows such a boundary, as far as there is room. Speech never starts with one.
  void pause(Boundary after);

  // The samples that the request still allows.
  std::int64_t room() const { return max_samples_ - written_; }

  // The next piece is this part of the text, from 0 to 1.
  void start_piece(double from, double to) { piece_ = {from, to}; }

  // `share` of the piece is said, and `held` seconds of that are not yet written. What is reported never goes back,
  // though a retry may.
  void report(double share, double held = 0);

  double duration() const { return static_cast<double>(written_) / sample_rate_; }

 private:
  SpeechSink sink_;
  int sample_rate_;
  Pauses pauses_;
  std::int64_t max_samples_;
  std::int64_t written_ = 0;
  std::pair<double, double> piece_;
  SpeechProgress progress_;
};

}  // namespace kinevox
