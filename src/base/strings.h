// Cutting text byte by byte. What must know Unicode is in text/.
#pragma once

#include <algorithm>
#include <string_view>

namespace kinevox {

// Without any of `blanks` at either end.
inline std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline bool consists_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

// Takes the first line off `text`, and gives it without its line feed.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

// Whether `byte` is one of a UTF-8 sequence other than its first.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace kinevox
