#include "pipelines/whisper/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "pipelines/whisper/transcriber.h"
#include "request/checks.h"
#include "text/faults.h"
#include "text/sounds.h"
#include "text/spoken.h"
#include "text/word_times.h"

namespace kinevox::whisper {
namespace {

constexpr std::size_t kMostPieceBytes = 8 << 10;  // The comparison takes the square of this.

// A first hearing is given only the piece and some silence after it, which costs a fraction of a whole window.
constexpr double kSilenceSeconds = 3;
constexpr double kLeastWindowSeconds = 8;

// Whisper tidies: it passes over a phrase that is said twice, and over babble. What gives those away is sound that
// lasts longer than the words heard in it could.
constexpr double kMostLetterSeconds = 0.12;
constexpr double kMostSpareSeconds = 0.5;

// The start of the word at which there has been too much.
std::optional<double> find_spare_sound(std::span<const TimedWord> heard, const Recording& recording,
                                       const std::string& language) {
  Tape tape(recording);
  const std::vector<float> samples = tape.under_frames(0, static_cast<int>(tape.frames()) + 1);
  const Voicing voicing{std::span(samples).subspan(kFrameSpan / 2), 0};
  double spare = 0;
  for (std::size_t i = 0; i < heard.size(); ++i) {
    const double start = i == 0 ? 0 : heard[i].start;
    const double end = i + 1 < heard.size() ? heard[i + 1].start : recording.duration;
    const std::string spoken = to_spoken(heard[i].text, {.language = language});  // "$3.99" is long to say.
    const auto letters = static_cast<double>(sounds_of(spoken, language).size());
    spare = std::max(spare + voicing.seconds_between(start, end) - kMostLetterSeconds * letters, 0.0);
    if (spare > kMostSpareSeconds) return heard[i].start;
  }
  return std::nullopt;
}

Verdict judge(const Model& model, const SpokenPiece& piece, const Recording& recording, const Listening& listening,
              const Heartbeat& heartbeat) {
  Transcriber transcriber(model, recording, listening);
  while (!transcriber.finished()) transcriber.step(heartbeat);
  const Transcript transcript = transcriber.transcript();
  std::vector<TimedWord> heard;
  for (const TranscriptSegment& segment : transcript.segments) {
    heard.insert(heard.end(), segment.words.begin(), segment.words.end());
  }

  const std::string& language = transcript.language;
  Comparison comparison = compare_speech(piece.spoken.empty() ? piece.text : piece.spoken, transcript.text, language);
  Verdict verdict{.faults = std::move(comparison.faults),
                  .heard = transcript.text,
                  .mismatch = comparison.mismatch,
                  .duration = recording.duration};
  std::vector<TimedWord> words = time_words(piece.text, heard, language, recording.duration);
  if (const auto spare = verdict.passed() ? find_spare_sound(heard, recording, language) : std::nullopt) {
    const auto nearest =
        std::ranges::min_element(words, {}, [&](const TimedWord& word) { return std::abs(word.start - *spare); });
    verdict.faults.push_back(
        {.kind = SpeechFault::Kind::garbled, .expected = words.empty() ? piece.text : nearest->text});
    verdict.mismatch += kMostSpareSeconds / recording.duration;
  }
  if (piece.time_words) verdict.words = std::move(words);
  return verdict;
}

}  // namespace

Recording open_piece(const SpokenPiece& piece) {
  if (std::max(piece.text.size(), piece.spoken.size()) > kMostPieceBytes) {
    throw refusal("text", fmt::format("A piece of over {} KiB of text is too long to check.", kMostPieceBytes >> 10),
                  "Cut it into sentences.");
  }
  return open_recording(piece.audio, "audio", kMaxVerifiedSeconds);
}

Verdict verify(const Model& model, const SpokenPiece& piece, const Recording& recording, const Heartbeat& heartbeat) {
  // A token holds a byte at least, so no good piece comes near this limit, and a loop soon does.
  Listening listening{.words = true,
                      .most_tokens = static_cast<int>(std::max(piece.text.size(), piece.spoken.size())) + 24};
  if (!is_open(piece.language)) {
    listening.language = model.find_language(*piece.language);
    if (!listening.language) {
      return {
          .unchecked = fmt::format("{} does not know the language '{}'.", model.name(), *piece.language),
          .duration = recording.duration,
          .words = piece.time_words ? time_words(piece.text, {}, "en", recording.duration) : std::vector<TimedWord>()};
    }
  }
  const double seconds = std::max(recording.duration + kSilenceSeconds, kLeastWindowSeconds);
  if (const int frames = static_cast<int>(seconds / kTickSeconds) * kTickFrames; frames < kWindowFrames) {
    Listening brief = listening;
    brief.window_frames = frames;
    if (Verdict verdict = judge(model, piece, recording, brief, heartbeat); verdict.passed()) return verdict;
  }
  return judge(model, piece, recording, listening, heartbeat);
}

}  // namespace kinevox::whisper
