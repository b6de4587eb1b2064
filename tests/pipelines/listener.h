#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "pipelines/speech.h"

namespace kinevox {

// All that a pipeline sent for one request.
struct Heard {
  std::vector<float> samples;
  std::vector<std::size_t> chunks;  // The size of each delivery.
  std::vector<SpeechProgress> progress;
  std::vector<std::string> warnings;
  int loaded = 0;
  SpeechOutcome outcome;

  SpeechSink sink(bool live) {
    return {.live = live,
            .loaded = [this] { ++loaded; },
            .samples =
                [this](std::span<const float> more) {
                  samples.insert(samples.end(), more.begin(), more.end());
                  chunks.push_back(more.size());
                },
            .events = {.progress = [this](const SpeechProgress& now) { progress.push_back(now); },
                       .warning = [this](const std::string& warning) { warnings.push_back(warning); }}};
  }
};

// Also checks what holds for every request that succeeds.
inline Heard hear(const SpeechModel& model, const SpeechRequest& request, bool live = false) {
  const auto pipeline = open_speech_pipeline(model, request.device.value_or(kHost), request.quantize);
  Heard heard;
  heard.outcome = pipeline->speak(request, heard.sink(live));
  EXPECT_EQ(heard.loaded, 1);
  EXPECT_DOUBLE_EQ(heard.outcome.duration, static_cast<double>(heard.samples.size()) / pipeline->sample_rate());
  EXPECT_TRUE(std::ranges::is_sorted(heard.progress, {}, &SpeechProgress::fraction));
  EXPECT_EQ(heard.progress.back().fraction, 1);
  return heard;
}

// "FIELD: MESSAGE" of the invalid_request that `request` gets.
inline std::string refusal_of(const SpeechModel& model, const SpeechRequest& request) {
  try {
    hear(model, request);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_request) << error.what();
    return error.details().field + ": " + error.what();
  }
  return "accepted";
}

}  // namespace kinevox
