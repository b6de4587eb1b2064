// Whether a transcript says what a text does. They are compared by sound, so spelling, spacing and the way in which
// numbers are written do not count, and a listener's small slips are let pass.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "request/transcription.h"

namespace kinevox {

struct Comparison {
  std::vector<SpeechFault> faults;  // In the text's order.
  double mismatch = 0;              // The sounds that differ, as a share of the text's.
};

// `language` is a code.
Comparison compare_speech(std::string_view text, std::string_view heard, const std::string& language);

}  // namespace kinevox
