// The part of captions.h that cuts sentences into cues.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "request/captions.h"

namespace kinevox {
namespace {

constexpr int kRow = 42;         // Columns, as is usual for subtitles.
constexpr double kLinger = 0.4;  // Seconds. Whisper ends a word before a pause too early to be read.

// Together a sentence's words are all of it, so each has the space and the marks that follow it.
struct Word {
  std::string_view text;
  double start = 0;
  double end = 0;
};
using Words = std::span<const Word>;

// From U+3000 to U+DFFF, which is Chinese, Japanese and Korean.
bool starts_wide(char byte) { return byte >= '\xE3' && byte <= '\xED'; }

int columns(std::string_view text) {
  int width = 0;
  for (const char byte : text) width += continues_character(byte) ? 0 : starts_wide(byte) ? 2 : 1;
  return width;
}

std::string_view text_of(Words words) {
  const std::string_view last = words.back().text;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its end is given.
  return trimmed({words.front().text.data(), last.data() + last.size()}, " ");
}

bool ends_clause(std::string_view word) {
  constexpr auto kMarks = std::to_array<std::string_view>({",", ";", ":", "—", "–", "…", "!", "?", "，", "、", "；"});
  word = trimmed(word, " ");
  while (word.ends_with('"') || word.ends_with("”")) word.remove_suffix(word.ends_with('"') ? 1 : 3);
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return word.ends_with(mark); });
}

// Chinese and Japanese have no spaces, so without a dictionary each of their letters is a word.
bool starts_word(std::string_view text, std::size_t at) {
  const std::string_view letter = text.substr(at, 3);
  return text[at] != ' ' && (text[at - 1] == ' ' || (letter >= "\u3041" && letter < "\uA000"));
}

// Roughly in proportion to the time that it takes to say.
double weight_of(std::string_view word) {
  const auto digits = std::ranges::count_if(word, [](char c) { return c >= '0' && c <= '9'; });
  return columns(word) + 4.0 * digits + (ends_clause(word) ? 3 : 0);
}

std::vector<Word> estimate_words(std::string_view sentence, const TimedLine& time) {
  std::vector<Word> words;
  double total = 0;
  for (std::size_t start = 0, end = 1; end <= sentence.size(); ++end) {
    if (end < sentence.size() && !starts_word(sentence, end)) continue;
    const std::string_view text = sentence.substr(start, end - start);
    words.push_back({text, total, total + weight_of(text)});
    total = words.back().end;
    start = end;
  }
  for (Word& word : words) {
    word.start = std::lerp(time.start, time.end, word.start / total);
    word.end = std::lerp(time.start, time.end, word.end / total);
  }
  return words;
}

// Empty unless the timed words are those of the sentence.
std::vector<Word> find_words(std::string_view sentence, const TimedLine& time) {
  std::vector<Word> words;
  std::size_t start = 0, searched = 0;
  for (const TimedWord& word : time.words) {
    const std::size_t at = sentence.find(word.text, searched);
    if (at == std::string_view::npos || word.text.empty()) return {};
    if (!words.empty()) words.back().text = sentence.substr(start, at - start);
    start = words.empty() ? 0 : at;
    searched = at + word.text.size();
    words.push_back({sentence.substr(start), word.start, word.end});
  }
  return words;
}

// How many of the words go on the first of two rows that are as even as can be, and the width of the wider.
std::pair<std::size_t, int> break_rows(Words words) {
  std::pair best(words.size(), columns(text_of(words)));
  if (best.second <= kRow) return best;
  for (std::size_t count = 1; count < words.size(); ++count) {
    const int width = std::max(columns(text_of(words.first(count))), columns(text_of(words.subspan(count))));
    if (width < best.second) best = {count, width};
  }
  return best;
}

// How many words the next cue takes: to the last clause that fits, or else its even share of what is left.
std::size_t next_part(Words words) {
  constexpr int kScrap = 16;
  const int left = columns(text_of(words.first(std::min<std::size_t>(words.size(), 8 * kRow))));
  if (left <= 2 * kRow + 1 && break_rows(words).second <= kRow) return words.size();
  const double share = left / std::max(2.0, std::ceil(left / (1.8 * kRow)));
  std::size_t even = 1;
  std::optional<std::size_t> clause;
  for (std::size_t count = 1; count < words.size() && break_rows(words.first(count)).second <= kRow; ++count) {
    const int width = columns(text_of(words.first(count)));
    if (width <= share + 4) even = count;
    if (ends_clause(words[count - 1].text) && width >= kScrap && left - width >= kScrap) clause = count;
  }
  return clause.value_or(even);
}

std::string in_rows(Words words) {
  const std::size_t first = break_rows(words).first;
  std::string rows(text_of(words.first(first)));
  if (first < words.size()) rows.append("\n").append(text_of(words.subspan(first)));
  return rows;
}

}  // namespace

std::vector<Cue> cues_of(std::string_view sentence, const TimedLine& time, CaptionUnit unit) {
  sentence = trimmed(sentence, " ");
  std::vector<Word> words = find_words(sentence, time);
  if (words.empty()) words = estimate_words(sentence, time);
  std::vector<Cue> cues;
  for (Words rest = words; !rest.empty();) {
    const Words part = rest.first(unit == CaptionUnit::word ? 1 : next_part(rest));
    rest = rest.subspan(part.size());
    Cue cue{.text = in_rows(part), .start = part.front().start, .end = part.back().end};
    const double next = rest.empty() ? time.end : rest.front().start;
    if (unit == CaptionUnit::sentence) {  // It is on show from its first sound to its last.
      if (cues.empty()) cue.start = time.start;
      cue.end = next;
    } else {
      cue.end = std::max(cue.end, std::min(next, cue.end + kLinger));
    }
    cues.push_back(std::move(cue));
  }
  return cues;
}

std::vector<Cue> cues_of(std::span<const BookLine> lines, std::span<const TimedLine> times, CaptionUnit unit) {
  assert(lines.size() == times.size());
  std::vector<Cue> cues;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (Cue& cue : cues_of(lines[i].text, times[i], unit)) {
      cue.speaker = lines[i].speaker;
      cues.push_back(std::move(cue));
    }
  }
  return cues;
}

}  // namespace kinevox
