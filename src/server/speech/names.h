// The names that clients send when their user has chosen nothing.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/wording.h"

namespace kinevox::speech {

inline constexpr const char* kDefaultModel = "tts-1";
inline constexpr const char* kDefaultVoice = "default";

inline bool means_default_model(std::string_view name) {
  return same_name(name, kDefaultModel) || same_name(name, "tts-1-hd") ||
         lower_case(name).starts_with("gpt-4o-mini-tts");  // Some end in a date.
}

// OpenAI's, and the two that groxaxo's server lists for Qwen3-TTS.
inline bool means_default_voice(std::string_view name) {
  constexpr std::array kNames = {kDefaultVoice, "reference_audio", "alloy", "ash",  "ballad", "cedar", "coral",
                                 "echo",        "fable",           "marin", "nova", "onyx",   "sage",  "shimmer",
                                 "verse"};
  return std::ranges::any_of(kNames, [&](std::string_view known) { return same_name(name, known); });
}

}  // namespace kinevox::speech
