#include "text/emoji.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>

#include "text/icu.h"
#include "text/paragraphs.h"
#include "text/scanner.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr std::string_view kAsPicture = "\uFE0F", kKeycap = "\u20E3";

bool is_among(char32_t c, std::u32string_view set) { return set.find(c) != std::u32string_view::npos; }

// Signs such as © and ♠ are text, unless what follows asks for a picture.
bool is_emoji(char32_t c, std::string_view after) {
  if (c < 0x2190) return false;
  if (u_hasBinaryProperty(c, UCHAR_EMOJI_PRESENTATION) != 0 || is_among(c, U"✓✗✘⚠☺☹☑")) return true;
  return u_hasBinaryProperty(c, UCHAR_EXTENDED_PICTOGRAPHIC) != 0 && (c >= 0x2700 || after.starts_with(kAsPicture));
}

// Takes off the rest of a run of emoji: skin tones, joiners, the letters of flags and further pictures.
void skip_emoji(std::string_view& text) {
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const char32_t c = take_utf8(rest);
    if (!is_emoji(c, rest) && (c < 0x80 || u_hasBinaryProperty(c, UCHAR_EMOJI_COMPONENT) == 0)) return;
  }
}

std::string_view word_for(char32_t c, std::string_view before, std::string_view after, const Language* language) {
  if (is_among(c, U"➕➖✖➗")) return c == U'➕' ? "+" : c == U'➖' ? "−" : c == U'✖' ? "×" : "÷";
  if (c == U'🔟') return "10";
  if (language == nullptr) return "";
  if ((before.ends_with(", ") || before.ends_with(": ")) && (trim(after).empty() || after.starts_with(','))) {
    if (is_among(c, U"✅✔✓☑")) return language->yes;
    if (is_among(c, U"❌❎✗✘")) return language->no;
  }
  if (c != U'❤' || !is_english(language) || !before.ends_with(' ') || !has_words(after)) return "";
  before.remove_suffix(1);
  return is_any(before.substr(before.rfind(' ') + 1), {"I", "We", "we"}) ? "love" : "";
}

}  // namespace

std::string drop_emoji(std::string text, const Language* language) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0xE2; })) return text;
  std::string kept;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = take_character(rest);
    if (character == kAsPicture || character == kKeycap) continue;
    std::string_view decoded = character;
    const char32_t c = take_utf8(decoded);
    if (!is_emoji(c, rest)) {
      kept += character;
      continue;
    }
    skip_emoji(rest);
    if (const std::string_view word = word_for(c, kept, rest, language); !word.empty()) {
      kept += word;
      continue;
    }
    // It leaves one space between words, and none elsewhere.
    std::string_view before = kept;
    std::string_view after = rest;
    const char32_t last = before.empty() ? '\n' : take_last_utf8(before);
    const char32_t next = after.empty() ? '\n' : take_utf8(after);
    if (last == ' ' && (is_space(next) || is_among(next, U".,:;!?)"))) kept.pop_back();
    if (last == '\n' && next == ' ') rest = after;
    if (!is_space(last) && u_isalnum(next) != 0 && (!is_unspaced(last) || !is_unspaced(next))) kept += ' ';
  }
  return kept;
}

std::string name_emoji(std::string_view text) {
  std::string names;
  while (!text.empty()) {
    const char32_t c = take_utf8(text);
    if (!is_emoji(c, text)) continue;
    skip_emoji(text);
    std::array<char, 128> name{};
    IcuStatus status;
    u_charName(c, U_UNICODE_CHAR_NAME, name.data(), name.size(), status);
    status.check();
    const bool flag = u_hasBinaryProperty(c, UCHAR_REGIONAL_INDICATOR) != 0;
    if (name.front() != 0) names.append(flag ? "Flag" : name.front() + to_lower(name.data() + 1)).append(". ");
  }
  return names;
}

}  // namespace kinevox
