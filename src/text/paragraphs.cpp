#include "text/paragraphs.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <utility>

#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

bool ends_line(char32_t c) { return (c >= '\n' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029; }

// Takes the first line off `text`, and gives it trimmed and with single spaces.
std::string take_spaced_line(std::string_view& text) {
  std::string line;
  bool gap = false;
  while (!text.empty()) {
    const char32_t c = take_utf8(text);
    if (c == '\r' && text.starts_with('\n')) continue;
    if (ends_line(c)) break;
    if (is_space(c)) {
      gap = !line.empty();
      continue;
    }
    if (std::exchange(gap, false)) line += ' ';
    append_utf8(line, c == kInvalidCodePoint ? 0xFFFD : c);
  }
  return line;
}

// A line that was wrapped had no room for the next word.
bool stops_short(const std::string& line, std::string_view next, std::size_t width) {
  const std::size_t with_next_word = line.size() + 1 + next.substr(0, next.find(' ')).size();
  return 2 * with_next_word < width && !line.ends_with(',') && u_islower(take_utf8(next)) == 0;
}

void append_paragraphs(const std::vector<std::string>& lines, std::vector<std::string>& paragraphs) {
  std::size_t width = 0;
  for (const std::string& line : lines) width = std::max(width, line.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i == 0 || stops_short(lines[i - 1], lines[i], width)) {
      paragraphs.push_back(lines[i]);
    } else {
      append_words(paragraphs.back(), lines[i]);
    }
  }
}

}  // namespace

std::vector<std::string> unwrap_paragraphs(std::string_view text) {
  std::vector<std::string> paragraphs;
  std::vector<std::string> block;  // The lines since the last blank one.
  while (!text.empty()) {
    if (std::string line = take_spaced_line(text); !line.empty()) {
      block.push_back(std::move(line));
    } else {
      append_paragraphs(std::exchange(block, {}), paragraphs);
    }
  }
  append_paragraphs(block, paragraphs);
  return paragraphs;
}

bool is_unspaced(char32_t c) {
  const int width = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
  const bool wide = width == U_EA_WIDE || width == U_EA_FULLWIDTH;
  return wide && (u_isalpha(c) == 0 || uscript_hasScript(c, USCRIPT_HANGUL) == 0) &&
         u_hasBinaryProperty(c, UCHAR_EMOJI_PRESENTATION) == 0;
}

void append_words(std::string& text, std::string_view more) {
  std::string_view before = text;
  std::string_view after = more;
  if (!is_unspaced(take_last_utf8(before)) || !is_unspaced(take_utf8(after))) text += ' ';
  text += more;
}

}  // namespace kinevox
