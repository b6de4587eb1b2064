// Listening: a recording's words and their times, and the check of made speech against its text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "request/placement.h"

namespace kinevox {

inline constexpr int kMaxTranscribedSeconds = 24 * 3600;
inline constexpr int kMaxVerifiedSeconds = 600;

// A Whisper checkpoint, in transformers' layout.
struct WhisperModel {
  std::string name;              // For reports.
  std::filesystem::path folder;  // Empty if it is not on disk.

  bool operator==(const WhisperModel&) const = default;
};

// What listens, and where.
struct ListenerChoice {
  std::optional<std::string> model;  // An alias, a hub id or a folder.
  std::optional<Device> device;
  std::string engine = "auto";
};

// How finely a transcript is timed.
enum class Timing { none, segments, words };

struct TranscriptionRequest {
  std::filesystem::path audio;          // Any file with sound.
  std::optional<std::string> language;  // A code or an English name. Unset or "auto", it is detected.
  std::optional<std::string> prompt;    // Text that the recording is taken to follow, which guides spelling.
  Timing timing = Timing::none;
  ListenerChoice listener;
};

// Times are seconds from the start of the sound.
struct TimedWord {
  std::string text;  // With its punctuation, and no space around it.
  double start = 0;
  double end = 0;
  std::size_t offset = 0;  // Where `text` stands in the text that it is a word of, in bytes.

  bool operator==(const TimedWord&) const = default;
};

struct TranscriptSegment {
  std::string text;
  double start = 0;
  double end = 0;
  std::vector<TimedWord> words;  // With Timing::words.
  std::vector<int> tokens;       // Whisper's, of the text.
  double window_start = 0;       // Of the 30 seconds in which it was heard. The next two are of all of those.
  double log_probability = 0;    // The mean over the tokens.
  double no_speech = 0;          // The probability that nobody speaks.
};

struct Transcript {
  std::string text;
  std::string language;                     // Whisper's code, such as "en",
  std::string language_name;                // and its English name in lower case.
  double duration = 0;                      // Of the recording.
  std::vector<TranscriptSegment> segments;  // Empty with Timing::none.
  std::string model;
  std::string engine;
  Device device;
  double load_seconds = 0;
  double seconds = 0;  // From the end of loading.
  std::int64_t peak_memory_bytes = 0;
};

// A piece of made speech, and what it should say.
struct SpokenPiece {
  std::filesystem::path audio;
  std::string text;                     // The author's, which is what word times are given for.
  std::string spoken;                   // What the model was given, after normalising. Empty if that is `text`.
  std::optional<std::string> language;  // A code, a locale or an English name. Unset or "auto", it is detected.
  bool time_words = false;
};

struct SpeechFault {
  enum class Kind { dropped, repeated, invented, garbled };  // Garbled: other words stand in the text's place.

  Kind kind = Kind::dropped;
  std::string expected;  // The words of the text that it concerns. Empty for invented ones.
  std::string heard;     // Empty for dropped ones.

  bool operator==(const SpeechFault&) const = default;
};

struct Verdict {
  std::vector<SpeechFault> faults;
  std::string unchecked;  // If the piece cannot be judged, as in a language that the model lacks: why, in a sentence.
  std::string heard;
  double mismatch = 0;           // 0 if all was heard as written. Of several takes, keep the one with the least.
  double duration = 0;           // Of the sound.
  std::vector<TimedWord> words;  // With `time_words`: every word of `text` in order, also if the piece fails.

  bool passed() const { return faults.empty(); }
};

// Checks all that does not depend on the model, and throws an invalid_request that names the field at fault.
void validate(const TranscriptionRequest& request);

std::string_view to_string(SpeechFault::Kind kind);

// A clause for a person, such as: dropped "over the hill".
std::string describe(const SpeechFault& fault);

}  // namespace kinevox
