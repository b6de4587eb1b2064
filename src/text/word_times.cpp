#include "text/word_times.h"

#include <algorithm>
#include <optional>

#include "text/alignment.h"
#include "text/sounds.h"
#include "text/spoken.h"
#include "text/unicode.h"
#include "text/words.h"

namespace kinevox {
namespace {

struct Span {
  double start, end;
};

// Word by word, which costs an amount or a date some of its context, and keeps each sound with its word.
Sounds sounds_of_each(std::span<const TimedWord> words, const std::string& language) {
  Sounds sounds;
  for (int index = 0; index < std::ssize(words); ++index) {
    const std::string& word = words[index].text;
    const std::string spoken = to_spoken(word, {.language = language});
    sounds.add(sounds_of(has_words(spoken) ? spoken : word, language), index);
  }
  return sounds;
}

// A word's letters share its time equally.
Span span_of_letter(const Sounds& sounds, int letter, std::span<const TimedWord> words) {
  const TimedWord& word = words[sounds.words[letter]];
  const auto all = std::ranges::equal_range(sounds.words, sounds.words[letter]);
  const double each = (word.end - word.start) / static_cast<double>(all.size());
  const double start = word.start + each * static_cast<double>(letter - (all.begin() - sounds.words.begin()));
  return {start, start + each};
}

void share_out(std::span<TimedWord> words, Span span) {
  double letters = 0;
  for (const TimedWord& word : words) letters += static_cast<double>(word.text.size());
  const double each = (span.end - span.start) / letters;
  for (TimedWord& word : words) {
    word.start = span.start;
    word.end = span.start = std::min(span.start + each * static_cast<double>(word.text.size()), span.end);
  }
}

}  // namespace

std::vector<TimedWord> time_words(std::string_view text, std::span<const TimedWord> heard, const std::string& language,
                                  double duration) {
  std::vector<TimedWord> words;
  for (const std::string_view word : split_words(text)) {
    words.push_back({.text = std::string(word), .offset = static_cast<std::size_t>(word.data() - text.data())});
  }
  const Sounds written = sounds_of_each(words, language);
  const Sounds said = sounds_of_each(heard, language);
  std::vector<std::optional<Span>> spans(words.size());
  for (const Pairing& pair : align_letters(written.letters, said.letters)) {
    if (pair.written == Pairing::kNone || pair.heard == Pairing::kNone) continue;
    const Span letter = span_of_letter(said, pair.heard, heard);
    std::optional<Span>& span = spans[written.words[pair.written]];
    span = Span{span.value_or(letter).start, letter.end};
  }

  double now = 0;
  std::size_t untimed = 0;  // The first of the words that wait for the next one that was heard.
  for (std::size_t index = 0; index <= words.size(); ++index) {
    const std::optional<Span> span = index < words.size() ? spans[index] : Span{duration, duration};
    if (!span) continue;
    const double start = std::clamp(span->start, now, duration);
    share_out(std::span(words).subspan(untimed, index - untimed), {now, start});
    untimed = index + 1;
    if (index == words.size()) break;
    words[index].start = start;
    words[index].end = now = std::clamp(span->end, start, duration);
  }
  return words;
}

}  // namespace kinevox
