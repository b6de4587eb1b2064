#include "text/sentences.h"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>

#include "text/abbreviations.h"
#include "text/icu.h"
#include "text/paragraphs.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

std::size_t length_of(char32_t c) {
  const auto category = U_GET_GC_MASK(c);
  if ((category & U_GC_N_MASK) != 0) return 6;  // 777 is seven hundred and seventy-seven.
  if ((category & U_GC_S_MASK) != 0 || std::u32string_view(U"#%&*/@\\").find(c) != std::u32string_view::npos) return 8;
  return (category & U_GC_L_MASK) != 0 && u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH) == U_EA_WIDE ? 3 : 1;
}

// Unicode's rules know no abbreviations, and also break inside a URL and in `"Stop!" she said`.
bool is_real_break(std::string_view before, std::string_view after) {
  if (after.empty()) return true;
  const bool spaced = before.ends_with(' ');
  if (!spaced && (before.back() & 0x80) == 0 && (after.front() & 0x80) == 0) return false;
  const char32_t next = take_utf8(after);
  if (spaced && u_islower(next) != 0) return false;
  if (!before.ends_with(". ")) return !continues_quote(take_last_utf8(before), next);
  before.remove_suffix(2);
  return !ends_in_abbreviation(before) && (u_isdigit(next) == 0 || !may_end_in_abbreviation(before));
}

// How good a place to cut lies between two characters.
Boundary boundary_between(char32_t before, char32_t after) {
  const bool ends_clause =
      u_hasBinaryProperty(before, UCHAR_TERMINAL_PUNCTUATION) != 0 || before == U'—' || before == U'…';
  if (after == ' ') return ends_clause ? Boundary::clause : Boundary::word;
  return ends_clause && before > 0x7F && u_isalnum(after) != 0 ? Boundary::clause : Boundary::letter;
}

struct Cut {
  std::size_t bytes = 0;
  Boundary kind = Boundary::letter;
};

// The last cut of the best kind that leaves from a third of `room` to all of it before it, and at least one character.
Cut best_cut(std::string_view text, std::size_t room) {
  std::string_view rest = text;
  char32_t before = take_utf8(rest);
  Cut best{.bytes = text.size() - rest.size()};
  for (std::size_t length = length_of(before); length <= room && !rest.empty(); length += length_of(before)) {
    const std::size_t bytes = text.size() - rest.size();
    const char32_t after = take_utf8(rest);
    const Boundary kind = boundary_between(before, after);
    if (3 * length < room) {
      best.bytes = bytes;
    } else if (kind >= best.kind && (U_GET_GC_MASK(after) & U_GC_M_MASK) == 0) {  // An accent stays with its letter.
      best = {bytes, kind};
    }
    before = after;
  }
  return best;
}

void append_sentence(std::string_view sentence, std::size_t limit, std::vector<Passage>& passages) {
  for (std::size_t length = spoken_length(sentence); length > limit;) {
    const Cut cut = best_cut(sentence, std::min(limit, 2 * length / 3));  // So that no scrap is left for the last.
    const std::string_view rest = trim(sentence.substr(cut.bytes));
    if (rest.empty()) break;
    passages.push_back({std::string(trim(sentence.substr(0, cut.bytes))), cut.kind});
    length -= spoken_length(sentence.substr(0, sentence.size() - rest.size()));
    sentence = rest;
  }
  passages.push_back({std::string(sentence), Boundary::sentence});
}

}  // namespace

std::size_t spoken_length(std::string_view text) {
  std::size_t length = 0;
  while (!text.empty()) length += length_of(take_utf8(text));
  return length;
}

std::vector<Passage> split_sentences(std::string_view text, std::size_t limit) {
  IcuStatus status;
  const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createSentenceInstance(icu::Locale::getRoot(), status));
  std::vector<Passage> passages;
  for (const std::string_view paragraph : unwrap_paragraphs(text)) {
    const icu::LocalUTextPointer input(utext_openUTF8(nullptr, paragraph.data(), paragraph.size(), status));
    status.check();
    breaks->setText(input.getAlias(), status);
    status.check();
    for (int start = 0, end = breaks->next(); end != icu::BreakIterator::DONE; end = breaks->next()) {
      const std::string_view sentence = paragraph.substr(start, end - start);
      if (!is_real_break(sentence, paragraph.substr(end))) continue;
      append_sentence(trim(sentence), limit, passages);
      start = end;
    }
    passages.back().end = Boundary::paragraph;
  }
  return passages;
}

std::vector<Passage> join_passages(const std::vector<Passage>& passages, std::size_t limit) {
  std::vector<Passage> joined;
  std::size_t length = 0;  // Of the last of them.
  for (const Passage& passage : passages) {
    const std::size_t more = spoken_length(passage.text);
    if (joined.empty() || length + 1 + more > limit ||
        (joined.back().end == Boundary::paragraph && 4 * length >= limit)) {
      joined.push_back(passage);
      length = more;
      continue;
    }
    Passage& last = joined.back();
    if (last.end == Boundary::paragraph || last.end == Boundary::letter) {
      last.text.append(last.end == Boundary::paragraph ? "\n" : "").append(passage.text);
    } else {
      append_words(last.text, passage.text);
    }
    last.end = passage.end;
    length += 1 + more;
  }
  return joined;
}

}  // namespace kinevox
