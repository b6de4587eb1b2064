// Text as people write it, made into what a reader would say. No word is dropped but a link's address, and what could
// be read in two ways is left as it is. docs/text.md has examples.
#pragma once

#include <string>
#include <string_view>

namespace kinevox {

struct SpokenStyle {
  std::string language = "en";  // A code or an English name. With "auto" or none, only a script can tell the language.
  bool spell_numbers = true;    // Numbers, money, dates and units in words. False for a model that reads digits well.
};

// Takes linear time. Plain prose comes back unchanged, but that its lines end in "\n".
std::string to_spoken(std::string_view text, const SpokenStyle& style);

}  // namespace kinevox
