#include "text/utf8.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/strings.h"

namespace kinevox {

char32_t take_utf8(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t more = std::countl_one(lead) - 1;
  if (more < 1 || more > 3 || text.size() < more) return kInvalidCodePoint;
  char32_t c = lead & (0x3F >> more);
  for (const char byte : text.substr(0, more)) {
    if (!continues_character(byte)) return kInvalidCodePoint;
    c = c << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 4> kSmallest = {0, 0x80, 0x800, 0x10000};
  if (c < kSmallest[more] || c > 0x10FFFF || (c >= 0xD800 && c <= 0xDFFF)) return kInvalidCodePoint;
  text.remove_prefix(more);
  return c;
}

char32_t take_last_utf8(std::string_view& text) {
  std::size_t size = 1;
  while (size < std::min<std::size_t>(text.size(), 4) && continues_character(text[text.size() - size])) ++size;
  std::string_view last = text.substr(text.size() - size);
  const char32_t c = take_utf8(last);
  text.remove_suffix(last.empty() ? size : 1);
  return last.empty() ? c : kInvalidCodePoint;
}

void append_utf8(std::string& text, char32_t c) {
  if (c < 0x80) {
    text += static_cast<char>(c);
    return;
  }
  const int more = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80 >> more | c >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (c >> 6 * i & 0x3F));
}

}  // namespace kinevox
