#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "request/transcription.h"

namespace kinevox {

// Every word of `text`, with the times of what sounds like it in `heard`. Words that were not heard share the time
// between their neighbours. The times never go back, and lie within `duration`.
std::vector<TimedWord> time_words(std::string_view text, std::span<const TimedWord> heard, const std::string& language,
                                  double duration);

}  // namespace kinevox
