#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "pipelines/narration.h"

namespace kinevox {

// All that a pipeline sent for one request.
struct Heard {
  std::vector<float> samples;
  std::vector<std::size_t> chunks;  // The size of each delivery.
  std::vector<SpeechProgress> progress;
  std::vector<std::string> warnings;
  SpeechOutcome outcome;

  SpeechSink sink(bool live) {
    return {.live = live,
            .samples =
                [this](std::span<const float> more) {
                  samples.insert(samples.end(), more.begin(), more.end());
                  chunks.push_back(more.size());
                },
            .events = {.progress = [this](const SpeechProgress& now) { progress.push_back(now); },
                       .warning = [this](const std::string& warning) { warnings.push_back(warning); }}};
  }
};

inline SpeechOutcome say_all(SpeechPipeline& pipeline, const SpeechRequest& request, const SpeechSink& sink) {
  Narration narration(pipeline, request, sink);
  while (!narration.finished()) narration.say_piece();
  return narration.outcome();
}

// Also checks what holds for every request that succeeds.
inline Heard hear(const SpeechModel& model, const SpeechRequest& request, bool live = false) {
  const auto pipeline = open_speech_pipeline(model, request.device.value_or(kHost), request.quantize);
  Heard heard;
  heard.outcome = say_all(*pipeline, request, heard.sink(live));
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
