#include "jobs/speech_length.h"

#include <algorithm>

#include "base/strings.h"

namespace kinevox {
namespace {

constexpr double kLettersPerSecond = 15;   // About 160 words a minute.
constexpr double kSyllablesPerSecond = 5;  // A character of Chinese, Japanese or Korean is about one.

}  // namespace

double estimate_seconds(const SpeechRequest& request) {
  double seconds = 0;
  bool after_space = true;
  for (const unsigned char byte : request.text) {
    const bool space = byte <= ' ';
    const bool continues = continues_character(byte) || (space && after_space);
    const bool syllable = byte >= 0xE3 && byte <= 0xED;  // It starts one of U+3000 to U+D7FF.
    if (!continues) seconds += 1 / (syllable ? kSyllablesPerSecond : kLettersPerSecond);
    after_space = space;
  }
  return std::max(seconds / request.speed, 1.0);
}

}  // namespace kinevox
