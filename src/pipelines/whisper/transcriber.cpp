#include "pipelines/whisper/transcriber.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/whisper/alignment.h"
#include "request/checks.h"
#include "text/unicode.h"
#include "text/utf8.h"
#include "text/words.h"

namespace kinevox::whisper {
namespace {

constexpr double kLikelySilent = 0.6;

// Valid UTF-8, with the place among the tokens that each byte came from.
struct Spelling {
  std::string text;
  std::vector<int> tokens;
};

Spelling spell(const Model& model, std::span<const int> tokens) {
  Spelling raw;
  for (int place = 0; const int token : tokens) {
    raw.text += model.bytes_of(token);
    raw.tokens.resize(raw.text.size(), place++);
  }
  Spelling valid;
  for (std::string_view rest = raw.text; !rest.empty();) {
    const int first = raw.tokens[raw.text.size() - rest.size()];
    const char32_t c = take_utf8(rest);
    append_utf8(valid.text, c == kInvalidCodePoint || is_binary(c) ? U'\uFFFD' : c);
    valid.tokens.resize(valid.text.size(), first);
    valid.tokens.back() = raw.tokens[raw.text.size() - rest.size() - 1];
  }
  return valid;
}

// The stops after a word take up the pause, and are no part of its time.
std::string_view without_stops(std::string_view word) {
  for (std::string_view rest = word; !rest.empty();) {
    const std::size_t size = rest.size();
    take_last_utf8(rest);
    if (has_words(word.substr(rest.size(), size - rest.size()))) return word.substr(0, size);
  }
  return word;
}

std::string clock_time(double seconds) {
  const int whole = static_cast<int>(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

Listening listening_for(const TranscriptionRequest& request, const Model& model) {
  Listening listening{.timestamps = request.timing != Timing::none, .words = request.timing == Timing::words};
  if (!is_open(request.language)) {
    listening.language = model.find_language(*request.language);
    if (!listening.language) {
      throw refusal("language", fmt::format("{} does not know the language '{}'.", model.name(), *request.language),
                    model.config().tokens.languages.empty()
                        ? "It hears only English. Use a model without .en in its name."
                        : "Give a code such as de or a name such as German, or leave it out to have it detected.");
    }
  }
  if (request.prompt && !is_blank(*request.prompt)) {
    listening.context = model.encode(fmt::format(" {}", trim(*request.prompt)));
  }
  return listening;
}

Transcriber::Transcriber(const Model& model, const Recording& recording, Listening listening, SpeechEvents events)
    : model_(model),
      recording_(recording),
      listening_(std::move(listening)),
      events_(std::move(events)),
      tape_(recording) {
  if (tape_.frames() > listening_.window_frames) {
    listening_.window_frames = kWindowFrames;
    listening_.timestamps = listening_.timestamps || tape_.frames() > kWindowFrames;
  }
}

float Transcriber::find_loudest(const Heartbeat& heartbeat) const {
  Tape tape(recording_);
  float loudest = -std::numeric_limits<float>::infinity();
  for (std::int64_t first = 0; first < tape.frames(); first += kWindowFrames) {
    const int count = static_cast<int>(std::min<std::int64_t>(kWindowFrames, tape.frames() - first));
    loudest =
        std::max(loudest, std::ranges::max(to_floats(model_.encoder().spectrogram(tape.under_frames(first, count)))));
    heartbeat();
  }
  return loudest;
}

void Transcriber::step(const Heartbeat& heartbeat) {
  const WhisperConfig& c = model_.config();
  const Decoder& decoder = model_.decoder();
  const int window_frames = listening_.window_frames;
  const double start = static_cast<double>(next_frame_) * kFrameSeconds;

  // A short recording is followed by silence, and the last window of a long one by zeros.
  const bool whole = tape_.frames() <= window_frames;
  const std::int64_t left = (whole ? window_frames : tape_.frames()) - next_frame_;
  const int frames = static_cast<int>(std::min<std::int64_t>(left, window_frames));
  const std::vector<float> samples = tape_.under_frames(next_frame_, frames);
  const Tensor spectrogram = model_.encoder().spectrogram(samples);
  if (!loudest_) loudest_ = whole ? std::ranges::max(to_floats(spectrogram)) : find_loudest(heartbeat);
  const Tensor features = pad(normalize(spectrogram, *loudest_), 0, 0, window_frames - frames);

  Decoder::Window window = decoder.open(model_.encoder()(features, heartbeat));
  const Glance seen = glance(decoder, c, window);
  const std::string language = listening_.language.value_or(seen.language);
  listening_.language = language;
  const Decoded decoded = decode(decoder, c, window, {language, listening_.context, listening_.timestamps},
                                 listening_.most_tokens, heartbeat);
  const int sounding = static_cast<int>(std::min<std::int64_t>(frames, tape_.frames() - next_frame_));
  const int ticks = (sounding + kTickFrames - 1) / kTickFrames;
  const Segmented heard = cut_into_segments(decoded.tokens, c.tokens, ticks);

  std::vector<int> text;
  for (const Segment& segment : heard.segments) text.insert(text.end(), segment.text.begin(), segment.text.end());
  const bool timed = listening_.words && !text.empty();
  const std::vector<int> starts = timed ? align(decoder, c, window, language, text, ticks) : std::vector<int>();
  const Voicing voicing{std::span(samples).subspan(kFrameSpan / 2), start};
  for (std::span<const int> rest = starts; const Segment& segment : heard.segments) {
    add(segment, rest, voicing,
        {.window_start = start, .log_probability = decoded.log_probability, .no_speech = seen.no_speech});
    if (timed) rest = rest.subspan(segment.text.size());
  }
  if (!text.empty()) warn_of(decoded, seen, start);

  next_frame_ += std::int64_t{heard.ticks_done} * kTickFrames;
  const double done = finished() ? recording_.duration : static_cast<double>(next_frame_) * kFrameSeconds;
  events_.progress({.fraction = done / recording_.duration, .duration = done});
}

// `ticks` begins with those of the segment's tokens, or is empty.
void Transcriber::add(const Segment& segment, std::span<const int> ticks, const Voicing& voicing,
                      TranscriptSegment facts) {
  const Spelling spelling = spell(model_, segment.text);
  const std::string_view text = trim(spelling.text);
  if (text.empty()) return;
  text_ += spelling.text;
  const auto time_of = [&](int tick) {
    return std::min(facts.window_start + tick * kTickSeconds, recording_.duration);
  };
  facts.text = text;
  facts.start = time_of(segment.start);
  facts.end = time_of(segment.end);
  facts.tokens = segment.text;
  double now = segments_.empty() || segments_.back().words.empty() ? 0 : segments_.back().words.back().end;
  for (const std::string_view word : ticks.empty() ? std::vector<std::string_view>() : split_words(text)) {
    const std::size_t first = word.data() - spelling.text.data();
    TimedWord timed{.text = std::string(word),
                    .start = time_of(ticks[spelling.tokens[first]]),
                    .end = time_of(ticks[spelling.tokens[first + without_stops(word).size() - 1] + 1]),
                    .offset = static_cast<std::size_t>(word.data() - text.data())};
    voicing.trim(timed);
    timed.start = std::clamp(timed.start, now, recording_.duration);  // Words may share a token, and windows overlap.
    now = timed.end = std::clamp(timed.end, timed.start, recording_.duration);
    facts.words.push_back(std::move(timed));
  }
  segments_.push_back(std::move(facts));
}

void Transcriber::warn_of(const Decoded& decoded, const Glance& seen, double start) const {
  if (decoded.cut_short) {
    events_.warning(fmt::format(
        "From {}, Whisper ran on until it was stopped, so words there may repeat or be missing.", clock_time(start)));
  } else if (seen.no_speech > kLikelySilent) {
    events_.warning(fmt::format("From {}, there seems to be no speech, so Whisper may have invented the words there.",
                                clock_time(start)));
  }
}

Transcript Transcriber::transcript() const {
  const std::string language = listening_.language.value_or("");
  return {.text = std::string(trim(text_)),
          .language = language,
          .language_name = language_name(language),
          .duration = recording_.duration,
          .segments = segments_,
          .model = model_.name()};
}

}  // namespace kinevox::whisper
