#include "media/book_joiner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "media/audio_decoder.h"
#include "media/audio_encoder.h"
#include "media/loudness.h"
#include "media/resampler.h"
#include "media/sound_decoder.h"
#include "media/tempo.h"

namespace kinevox {
namespace {

constexpr int kLongestPiece = 600;    // Seconds.
constexpr double kSurveyShare = 0.1;  // Of the progress.

// What is kept of a piece, and its place in the output.
struct Cut {
  int rate = 0;
  SampleRange speech;
  std::int64_t start = 0;  // These two are in the output's samples.
  std::int64_t end = 0;
};

int rate_of(const std::filesystem::path& file) {
  Demuxer demuxer(file, "", Demuxer::Kind::recording);
  const std::optional<DecodedSound> sound = SoundDecoder(demuxer).next();
  if (!sound) throw holds_no_sound(demuxer);
  return sound->format.sample_rate;
}

std::vector<float> decode(const BookPiece& piece, int rate) {
  return decode_audio(piece.file, {.sample_rate = rate, .max_seconds = kLongestPiece});
}

std::vector<float> render(const BookPiece& piece, const Cut& cut, double speed, int rate) {
  const std::vector<float> whole = decode(piece, cut.rate);
  if (whole.size() < cut.speech.first + cut.speech.count) {
    throw unusable_file(piece.file, "", "changed while it was being joined", "Try again.");
  }
  Tempo tempo(speed, cut.rate);
  Resampler resampler(cut.rate, rate);
  std::vector<float> samples;
  resampler.push(tempo.push(std::span(whole).subspan(cut.speech.first, cut.speech.count)), samples);
  resampler.push(tempo.finish(), samples);
  resampler.finish(samples);
  samples.resize(cut.end - cut.start);  // A change of tempo comes out a few milliseconds off.
  fade_ends(samples, rate);
  level_speech(samples, rate);
  return samples;
}

TimedLine time_line(const BookPiece& piece, const Cut& cut, double speed, int rate) {
  TimedLine line{.start = 1.0 * cut.start / rate, .end = 1.0 * cut.end / rate, .words = piece.heard};
  const double skipped = 1.0 * cut.speech.first / cut.rate;
  const auto place = [&](double time) {
    return std::clamp(line.start + (time - skipped) / speed, line.start, line.end);
  };
  for (TimedWord& word : line.words) {
    word.start = place(word.start);
    word.end = place(word.end);
  }
  return line;
}

AudioTags tags_of(const JoinBookOrder& order, const JoinedBook& joined, const SpeechEvents& events) {
  AudioTags tags{.title = order.title, .author = order.author};
  for (const BookChapter& chapter : order.chapters) {
    if (!tags.chapters.empty() && tags.chapters.size() == most_chapters(order.format)) {
      events.warning(
          fmt::format("The format {} holds {} chapters, so the last of them has the rest of the book. "
                      "An M4B holds any number.",
                      to_string(order.format), tags.chapters.size()));
      break;
    }
    const double start = joined.lines.at(chapter.first_line).start;
    if (!tags.chapters.empty()) tags.chapters.back().end = start;
    tags.chapters.push_back({chapter.title, start, joined.duration});
  }
  return tags;
}

void write_silence(std::int64_t count, AudioEncoder& encoder) {
  static const std::vector<float> silence(1 << 14);
  for (; count > 0; count -= std::ssize(silence)) {
    encoder.write(std::span(silence).first(std::min<std::size_t>(count, silence.size())));
  }
}

}  // namespace

JoinedBook join_book(const JoinBookOrder& order, int output, const SpeechEvents& events, std::stop_token stop) {
  const std::vector<BookPiece>& pieces = order.pieces;
  std::vector<Cut> cuts;
  int highest_rate = 0;
  for (const BookPiece& piece : pieces) {
    const int rate = rate_of(piece.file);
    cuts.push_back({rate, find_speech(decode(piece, rate), rate)});
    highest_rate = std::max(highest_rate, rate);
    events.progress({.fraction = kSurveyShare * cuts.size() / pieces.size()});
  }

  const int rate = supported_rate(order.format, order.sample_rate.value_or(highest_rate));
  JoinedBook joined{.sample_rate = rate};
  std::int64_t length = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    Cut& cut = cuts[i];
    cut.start = length;
    cut.end = length + std::llround(1.0 * cut.speech.count * rate / cut.rate / order.speed);
    length = cut.end + std::llround(pieces[i].line.pause * rate);
    joined.lines.push_back(time_line(pieces[i], cut, order.speed, rate));
  }
  joined.duration = 1.0 * length / rate;

  AudioEncoder encoder(output, order.output_name, order.format, rate,
                       {.stop = std::move(stop), .tags = tags_of(order, joined, events)});
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::int64_t next = i + 1 < pieces.size() ? cuts[i + 1].start : length;
    encoder.write(render(pieces[i], cuts[i], order.speed, rate));
    write_silence(next - cuts[i].end, encoder);
    events.progress({.fraction = std::lerp(kSurveyShare, 1.0, 1.0 * next / length), .duration = 1.0 * next / rate});
  }
  encoder.finish();
  return joined;
}

}  // namespace kinevox
