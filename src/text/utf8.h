// Code points in and out of UTF-8, without ICU.
#pragma once

#include <string>
#include <string_view>

namespace kinevox {

inline constexpr char32_t kInvalidCodePoint = 0x110000;

// Takes the first code point off `text`, which is not empty. A malformed sequence loses one byte and is invalid.
char32_t take_utf8(std::string_view& text);

// Likewise, but gives its bytes.
inline std::string_view take_character(std::string_view& text) {
  const std::string_view whole = text;
  take_utf8(text);
  return whole.substr(0, whole.size() - text.size());
}

// Likewise for the last code point.
char32_t take_last_utf8(std::string_view& text);

void append_utf8(std::string& text, char32_t c);

// Whether `c` is a control character that plain text does not hold: any but the tab and the line and page breaks.
inline bool is_binary(char32_t c) { return c < '\t' || (c > '\r' && c < ' '); }

}  // namespace kinevox
