#pragma once

#include <string>

namespace kinevox {

// One caption: plain text, on one row or several, and the seconds for which it is shown.
struct Cue {
  std::string text;
  double start = 0;
  double end = 0;
  std::string speaker;  // May be empty.

  bool operator==(const Cue&) const = default;
};

// What one caption shows.
enum class CaptionUnit { sentence, word };

}  // namespace kinevox
