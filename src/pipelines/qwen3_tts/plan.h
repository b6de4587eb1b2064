// A request, checked against a model's description and with every default filled in. Making one needs no weights.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipelines/qwen3_tts/conditioning.h"
#include "pipelines/qwen3_tts/model.h"
#include "request/speech.h"
#include "text/sentences.h"

namespace kinevox::qwen3_tts {

struct Plan {
  std::optional<std::string> preset;  // A key of ModelConfig::speakers.
  std::string language_name;
  std::optional<int> language;
  std::string instruction;  // These three may be empty.
  std::vector<float> recording;
  std::string transcript;
  std::optional<CachedRecording> cached;  // In place of `recording`.

  GenerationConfig generation;
  std::optional<std::int64_t> max_samples;  // Of the whole request, pauses included.
  std::uint64_t seed = 0;
};

Plan make_plan(const SpeechRequest& request, const Description& description);

// Two or more shorter pieces that say the same, or none if `piece` is too short to split.
std::vector<Passage> split_piece(const Passage& piece);

}  // namespace kinevox::qwen3_tts
