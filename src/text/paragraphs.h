#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// The paragraphs of `text`, each as one trimmed line with single spaces. A blank line ends a paragraph, and so does a
// line that stops far short of its neighbours, as a heading does. Other line breaks are taken for wrapping.
std::vector<std::string> unwrap_paragraphs(std::string_view text);

// Chinese and Japanese, with their punctuation. Korean is as wide, but has spaces.
bool is_unspaced(char32_t c);

// Appends `more` after a space, or with none between characters of a script that has no spaces.
void append_words(std::string& text, std::string_view more);

}  // namespace kinevox
