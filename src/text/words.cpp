#include "text/words.h"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <memory>
#include <stdexcept>

#include "text/regex.h"
#include "text/unicode.h"

namespace kinevox {
namespace {

bool lacks_spaces(std::string_view run) {
  static const Regex unspaced(R"([\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}])");
  bool found = false;
  unspaced.for_each(run, [&](const Regex::Match&) { found = true; });
  return found;
}

// Punctuation stays with the word before it, unless it opens something.
void cut_by_dictionary(std::string_view run, std::vector<std::string_view>& words) {
  static const Regex opener(R"(^[\p{Ps}\p{Pi}]$)");
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is given.
  const icu::LocalUTextPointer text(utext_openUTF8(nullptr, run.data(), std::ssize(run), &status));
  if (breaks) breaks->setText(text.getAlias(), status);
  if (!breaks || U_FAILURE(status)) throw std::runtime_error("ICU cannot find the boundaries of words");

  std::size_t start = 0;
  bool has_word = false;
  for (int from = 0, to = breaks->next(); to != icu::BreakIterator::DONE; from = to, to = breaks->next()) {
    const std::string_view part = run.substr(from, to - from);
    bool begins = has_words(part);
    opener.for_each(part, [&](const Regex::Match&) { begins = true; });
    if (begins && has_word) {
      words.push_back(run.substr(start, from - start));
      start = from;
      has_word = false;
    }
    has_word = has_word || has_words(part);
  }
  words.push_back(run.substr(start));
}

}  // namespace

std::vector<std::string_view> split_words(std::string_view text) {
  static const Regex runs(R"(\S+)");
  std::vector<std::string_view> words;
  runs.for_each(text, [&](const Regex::Match& run) {
    lacks_spaces(run[0]) ? cut_by_dictionary(run[0], words) : words.push_back(run[0]);
  });
  return words;
}

}  // namespace kinevox
