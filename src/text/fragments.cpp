#include "text/fragments.h"

#include <unicode/uchar.h>

#include <utility>

#include "text/abbreviations.h"
#include "text/blocks.h"
#include "text/paragraphs.h"
#include "text/sentences.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

// A shorter first clause, such as "Well,", is said badly alone and gains no time.
constexpr std::size_t kShortestClause = 20;

// In bytes. Text without an end is cut after a word, failing that at any space, and failing that anywhere.
constexpr std::size_t kWordLimit = 1024, kSpaceLimit = 3072, kLimit = 4096;
constexpr std::size_t kMarkupLimit = 400;

bool is_stop(char32_t c) { return u_hasBinaryProperty(c, UCHAR_S_TERM) != 0; }

// Takes the last character that is no closing quote, bracket or emphasis off `text`, with those after it.
char32_t take_last_mark(std::string_view& text) {
  while (!text.empty()) {
    if (const char32_t c = take_last_utf8(text); !is_closer(c) && c != '*' && c != '_' && c != '~') return c;
  }
  return ' ';
}

}  // namespace

std::optional<Fragment> FragmentCutter::add(std::string_view character) {
  const std::size_t start = text_.size();
  text_ += character;
  const bool ends_block = character == kBlockEnd;
  const char32_t c = take_utf8(character);
  line_breaks_ = is_space(c) ? line_breaks_ + (c == '\n' ? 1 : 0) : 0;

  std::optional<Fragment> fragment;
  if (ends_block || (c == '\n' && line_breaks_ == 2)) {
    in_quote_ = false;
    fragment = cut(text_.size());
  } else if (!is_space(c)) {
    fragment = after_visible(c, start);
  } else if (!is_space(previous_) && start > 0 && !in_markup()) {
    fragment = after_word(start);
  }
  if (!fragment && text_.size() >= kLimit) fragment = cut(text_.size(), /*ends_sentence=*/false);
  follow_markup(c);
  previous_ = c;
  return fragment;
}

std::optional<Fragment> FragmentCutter::after_word(std::size_t end) {
  std::string_view before = std::string_view(text_).substr(0, end);
  const char32_t mark = take_last_mark(before);
  if (mark == '.' && !ends_in_abbreviation(before)) {
    if (!before.ends_with('.') && !may_end_in_abbreviation(before)) return cut(end);
    unsure_stop_ = end;
  } else if (mark != '.' && (is_stop(mark) || mark == U'…')) {
    if (is_stop(previous_)) return cut(end);
    unsure_stop_ = end;  // "Stop!" she said.
  }
  const bool after_letter = !before.empty() && u_isalpha(take_last_utf8(before)) != 0;
  const bool ends_clause = after_letter && (mark == ',' || mark == ';' || mark == ':');
  if ((ends_clause && may_cut_clause(end)) ||
      end >= (after_letter && u_isalpha(mark) != 0 ? kWordLimit : kSpaceLimit)) {
    return cut(end, /*ends_sentence=*/false);
  }
  return std::nullopt;
}

std::optional<Fragment> FragmentCutter::after_visible(char32_t c, std::size_t start) {
  const std::size_t unsure_stop = std::exchange(unsure_stop_, 0);
  if (unsure_stop != 0 && u_islower(c) == 0 && u_isdigit(c) == 0) return cut(unsure_stop);
  if (c < 0x80 || in_markup()) return std::nullopt;

  // Chinese and Japanese have no space to wait for.
  if (c == U'「' || c == U'『' || c == U'“' || c == U'（') in_quote_ = true;
  if (c == U'」' || c == U'』' || c == U'”' || c == U'）') in_quote_ = false;
  if (!in_quote_ && (c == U'。' || c == U'！' || c == U'？')) return cut(text_.size());
  if ((c == U'，' || c == U'、' || c == U'；') && u_isalpha(previous_) != 0 && may_cut_clause(start)) {
    return cut(text_.size(), /*ends_sentence=*/false);
  }
  if (u_isalpha(c) == 0 || !is_unspaced(c) || u_isalpha(previous_) != 0) return std::nullopt;
  std::string_view before = std::string_view(text_).substr(0, start);
  const char32_t mark = take_last_mark(before);
  if (!is_stop(mark) || mark == '.' || mark == U'．' || continues_quote(previous_, c)) return std::nullopt;
  return cut(start);
}

void FragmentCutter::follow_markup(char32_t c) {
  char32_t closer = 0;
  if (in_markup()) {
    if (c == markup_closer_) markup_limit_ = 0;
  } else if (c == '[' || c == '`') {
    closer = c == '[' ? ']' : '`';
  } else if (c == '(' && previous_ == ']') {
    closer = ')';
  } else if (previous_ == '<' && (c == '!' || (c >= 'a' && c <= 'z'))) {
    closer = '>';
  }
  if (closer == 0) return;
  markup_closer_ = closer;
  markup_limit_ = text_.size() + kMarkupLimit;
}

bool FragmentCutter::may_cut_clause(std::size_t end) const {
  return first_ && spoken_length(std::string_view(text_).substr(0, end)) >= kShortestClause;
}

Fragment FragmentCutter::cut(std::size_t size, bool ends_sentence) {
  Fragment fragment{text_.substr(0, size), std::exchange(starts_sentence_, ends_sentence)};
  text_.erase(0, size);
  first_ = first_ && !has_words(fragment.text);
  unsure_stop_ = markup_limit_ = 0;
  return fragment;
}

}  // namespace kinevox
