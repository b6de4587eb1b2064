// Which model serves a request that names none.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "hub/hub.h"

namespace kinevox {

struct SpeechNeeds {
  std::optional<std::string> voice;  // A Piper voice, or a preset of Qwen3-TTS or VibeVoice.
  bool cloning = false;              // There is reference audio.
  bool instruct = false;
  bool vibevoice = false;     // An option that only VibeVoice honours.
  bool qwen3_tts = false;     // A language other than English, or another option that only Qwen3-TTS honours.
  bool no_piper = false;      // An option that both of those honour, and Piper does not.
  bool no_vibevoice = false;  // One that all but VibeVoice honour.
};

struct ModelChoice {
  std::string name;  // For Hub::get.
  std::string note;  // One line for the user, on a download or on the better model. May be empty.
};

// A fitting model that is ready among `models` (from Hub::list) wins over a download; otherwise the smallest that fits
// is chosen. A request with no needs falls back on the starter voice. Of needs that no one model meets, the first
// decides, and the caller refuses the others by the model's kind. A preset that no model has is an invalid_request.
ModelChoice choose_model(const SpeechNeeds& needs, std::span<const ListedModel> models);

// LTX-2.3 in full precision: the official files, unless they would need a download and the BF16 repack would not. Text
// encoders are left out of that comparison. Takes no request.
std::string choose_video_model(const HubSettings& settings);

}  // namespace kinevox
