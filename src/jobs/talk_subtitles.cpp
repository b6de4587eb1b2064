#include "jobs/talk_subtitles.h"

#include <fmt/core.h>

#include <utility>

#include "jobs/book/service.h"
#include "jobs/listener.h"
#include "request/captions.h"

namespace kinevox {

void TalkSubtitles::find_listener(bool fetch) const {
  if (!needs_whisper()) return;
  try {
    const WhisperModel model = find_whisper(runtime_.models(), {});
    if (fetch && model.folder.empty()) runtime_.models().whisper(model.name);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) throw;
    Error::Details details = error.details();
    details.field = "subtitles";
    details.cause = "Whisper times these subtitles. " + details.cause;
    throw Error(details);
  }
}

BookRequest TalkSubtitles::book_request() const {
  BookRequest book{.speech = request_.speech.value(), .lines = true, .verify = needs_whisper()};
  book.speech.format = AudioFormat::wav;
  return BookService(runtime_).resolve(std::move(book)).request;
}

void TalkSubtitles::check(const std::stop_token& stop) const {
  find_listener(/*fetch=*/false);
  if (request_.speech) BookService(runtime_).outline(book_request(), stop);
}

SpeechResult TalkSubtitles::speak(const SpeechOutput& output, const SpeechEvents& events, const Run& run) {
  find_listener(/*fetch=*/true);
  double seconds = 0;
  const BookEvents relayed{.line = [&](int, const LineState& line) { seconds += line.is_made() ? line.duration : 0; },
                           .progress =
                               [&](const BookProgress& now) {
                                 events.progress({now.fraction, seconds / request_.speech->speed});
                               },
                           .warning = events.warning};
  const BookResult result = BookService(runtime_).make(book_request(), output, relayed, run);
  const auto& [book, lines, times] = result.state;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].status != LineStatus::flagged) continue;
    events.warning(fmt::format("The speech at {:.1f} s may not be \"{}\": {}", times[i].start, book.lines[i].text,
                               lines[i].problem));
  }
  cues_ = cues_of(book.lines, times, *request_.subtitles);
  language_ = request_.speech->language.value_or("");
  return result.speech;
}

void TalkSubtitles::listen(const SpeechEvents& events, const Run& run) {
  find_listener(/*fetch=*/true);
  const VideoRequest& video = request_.video;
  const Transcript transcript = transcribe(runtime_,
                                           {.audio = video.audio.value(),
                                            .timing = Timing::words,
                                            .listener = {.device = video.device, .engine = video.engine}},
                                           events, run);
  for (const TranscriptSegment& segment : transcript.segments) {
    const std::vector<Cue> cues =
        cues_of(segment.text, {segment.start, segment.end, segment.words}, *request_.subtitles);
    cues_.insert(cues_.end(), cues.begin(), cues.end());
  }
  if (cues_.empty()) events.warning("Whisper heard no words, so the subtitle track is empty.");
  language_ = transcript.language;
}

void TalkSubtitles::add_to(const std::filesystem::path& clip, int output, const std::string& output_name,
                           const Run& run) const {
  const WorkerPool::Loan clerk = runtime_.workers().clerk(kTorch);
  clerk->add_subtitles({clip, cues_, language_, output_name}, output,
                       {.stop = run.stop, .is_shared = [&] { return clerk.is_shared(); }});
}

}  // namespace kinevox
