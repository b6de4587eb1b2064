#pragma once

#include <string>
#include <string_view>

#include "text/language.h"

namespace kinevox {

// Drops emoji, but for the few that stand for a word: a tick or a cross as an answer, the heart in "I ❤️ you", the
// signs of arithmetic and the digit of a key. `language` may be null.
std::string drop_emoji(std::string text, const Language* language);

// The English name of each emoji in `text`, as a sentence.
std::string name_emoji(std::string_view text);

}  // namespace kinevox
