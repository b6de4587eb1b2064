// The names of saved voices. They are words as people type them, and never become part of a path as they are.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kinevox {

inline constexpr std::size_t kMaxVoiceNameLength = 64;  // In code points.

// Names that differ only in case, spacing or Unicode form have the same key. What is too long or not UTF-8 has none:
// "".
std::string voice_key(std::string_view name);

// OpenAI's voices and the other names that clients send when their user has chosen nothing.
bool means_default_voice(std::string_view name);

// Whether it is one of those, a published preset or a Piper voice's.
bool is_reserved_voice_name(std::string_view name);

// `name` with its white space made plain. One that a new voice cannot have is an invalid_request.
std::string checked_voice_name(std::string_view name);

}  // namespace kinevox
