// A request, checked against a model's files and with every default filled in. Making one needs no weights.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/vibevoice/denoiser.h"
#include "models/vibevoice/preset.h"
#include "request/model.h"
#include "request/speech.h"

namespace kinevox::vibevoice {

struct Plan {
  std::string voice;     // As its file spells it.
  std::string language;  // The voice's, or "auto".
  Preset preset;
  Denoising denoising;
  std::optional<std::int64_t> max_samples;
  std::uint64_t seed = 0;
};

Plan make_plan(const SpeechRequest& request, const SpeechModel& files, const ModelConfig& config);

}  // namespace kinevox::vibevoice
