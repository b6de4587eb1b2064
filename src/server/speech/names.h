// The names that clients send when their user has chosen nothing.
#pragma once

#include <string_view>

#include "base/wording.h"
#include "jobs/voices/name.h"

namespace kinevox::speech {

inline constexpr const char* kDefaultModel = "tts-1";
inline constexpr const char* kDefaultVoice = "default";

inline bool means_default_model(std::string_view name) {
  return same_name(name, kDefaultModel) || same_name(name, "tts-1-hd") ||
         lower_case(name).starts_with("gpt-4o-mini-tts");  // Some end in a date.
}

}  // namespace kinevox::speech
