#include "pipelines/reading.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "text/paragraphs.h"
#include "text/unicode.h"

namespace kinevox {
namespace {

constexpr std::size_t kLongRun = 100;  // Of symbols: more than a rule between two scenes.

// One past the passage that closes the [[ which `first` leaves open; or past `first`, if there is no such pair.
auto end_of_phonemes(auto first, auto last) {
  const std::size_t open = first->text.find_last_of("[]");
  if (open == std::string::npos || !std::string_view(first->text).substr(0, open + 1).ends_with("[[")) return first + 1;
  for (auto next = first + 1; next != last; ++next) {
    const std::size_t close = next->text.find_first_of("[]");
    if (close != std::string::npos) return next->text.compare(close, 2, "]]") == 0 ? next + 1 : first + 1;
  }
  return first + 1;
}

std::vector<Passage> keep_phonemes_whole(std::vector<Passage> passages) {
  std::vector<Passage> whole;
  auto open_until = passages.begin();
  for (auto next = passages.begin(); next != passages.end(); ++next) {
    const bool continues = next < open_until;
    open_until = std::max(open_until, end_of_phonemes(next, passages.end()));
    if (continues) {
      whole.back().text.append(whole.back().end == Boundary::letter ? "" : " ").append(next->text);
      whole.back().end = next->end;
    } else {
      whole.push_back(std::move(*next));
    }
  }
  return whole;
}

}  // namespace

Reading reading_of(SpeechModel::Family family) {
  switch (family) {
    case SpeechModel::Family::piper:
      return {.reads_digits = false,
              .reads_phonemes = true,
              .longest_sentence = 400,
              .pauses = {.sentence = 0.2, .paragraph = 0.2}};
    case SpeechModel::Family::qwen3_tts:
      // Any sentence fits after a piece that is too short to stand alone. The pauses are whole frames.
      return {.longest_whole = 600, .longest_piece = 400, .longest_sentence = 300, .pauses = {0.08, 0.16, 0.48}};
    case SpeechModel::Family::vibevoice:
      break;
  }
  return {.reads_digits = false,
          .longest_whole = 600,
          .longest_piece = 400,
          .longest_sentence = 300,
          .pauses = {0, 0.1, 0.4}};
}

std::optional<SpokenStyle> style_of(const SpeechRequest& request, const Reading& reading, std::string_view language) {
  if (!request.normalize) return std::nullopt;
  return SpokenStyle{.language = std::string(language), .spell_numbers = !reading.reads_digits};
}

std::vector<Passage> cut_into_pieces(std::string_view text, const Reading& reading, const SpeechEvents& events) {
  text = trim(text);
  if (!has_words(text)) return {};
  if (spoken_length(text) <= reading.longest_whole) {
    return {{fmt::format("{}", fmt::join(unwrap_paragraphs(text), "\n\n")), Boundary::paragraph}};
  }
  std::vector<Passage> passages = join_passages(split_sentences(text, reading.longest_sentence), reading.longest_piece);
  if (reading.reads_phonemes) passages = keep_phonemes_whole(std::move(passages));

  std::vector<Passage> pieces;
  bool long_run = false;
  for (Passage& passage : passages) {
    if (has_words(passage.text)) {
      pieces.push_back(std::move(passage));
      continue;
    }
    if (!pieces.empty()) pieces.back().end = std::max(pieces.back().end, passage.end);
    long_run = long_run || spoken_length(passage.text) >= kLongRun;
  }
  if (long_run) events.warning("The text has long runs of punctuation or symbols, which are not spoken.");
  return pieces;
}

}  // namespace kinevox
