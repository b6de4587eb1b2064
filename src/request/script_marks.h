// The marks of a script: [voice Anna: ryan] on a line of its own, and [pause] or [pause 1.5s] anywhere.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace kinevox {

struct VoiceMark {
  std::string_view speaker;
  std::string_view voice;
};

struct PauseMark {
  std::size_t at = 0;  // Its bytes in the text.
  std::size_t size = 0;
  std::optional<double> seconds;  // Absent if it has something other than a time: [pause for effect].
};

// If `line` is one.
std::optional<VoiceMark> read_voice_mark(std::string_view line);

// The first in `text`.
std::optional<PauseMark> find_pause_mark(std::string_view text);

bool names_voices(std::string_view text);

// Whether it names voices or marks a pause, and so must be said line by line however short it is.
bool looks_like_script(std::string_view text);

}  // namespace kinevox
