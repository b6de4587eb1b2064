#include "jobs/book/service.h"

#include <fmt/core.h>

#include "base/stopwatch.h"
#include "jobs/book/checker.h"
#include "jobs/book/session.h"
#include "jobs/voices/voiced_request.h"

namespace kinevox {
namespace {

using Phase = BookProgress::Phase;

BookFormat format_of(const BookRequest& request) {
  if (request.document) return BookFormat::epub;
  return request.text_format.value_or(request.cast.empty() ? BookFormat::text : BookFormat::script);
}

JoinedBook join(Runtime& runtime, const SpeechRequest& request, const Book& book, std::vector<BookPiece> pieces,
                const SpeechOutput& output, const BookEvents& events, const Run& run) {
  const int lines = static_cast<int>(pieces.size());
  const auto progress = [&](const SpeechProgress& now) {
    events.progress({.phase = Phase::joining,
                     .done = static_cast<int>(now.fraction * lines),
                     .total = lines,
                     .fraction = kSpeakingShare + (1 - kSpeakingShare) * now.fraction});
  };
  progress({});
  const WorkerPool::Loan clerk = runtime.workers().clerk(kTorch);
  return clerk->join_book({book.title, book.author, book.chapters, std::move(pieces), request.format,
                           request.sample_rate, request.speed, output.name},
                          output.descriptor, {.progress = progress, .warning = events.warning},
                          {.stop = run.stop, .is_shared = [&] { return clerk.is_shared(); }});
}

}  // namespace

ResolvedBook BookService::resolve(BookRequest request) const {
  // First, since it can better say why an option does not go with a saved voice.
  const VoicedRequest voiced(runtime_.models(), request.speech);
  validate(request);
  std::string note;
  if (needs_lines(request)) {
    request.lines = true;
  } else if (!request.lines && (is_long(request) || request.speech.format == AudioFormat::m4b)) {
    if (const std::optional<Error> obstacle = obstacle_to_lines(runtime_.models(), request.speech)) {
      note = fmt::format("The speech is made in one pass, with no check and no resuming. {}", obstacle->what());
    } else {
      request.lines = true;
    }
  }
  if (request.lines == true) {
    request.text_format = format_of(request);
    if (!request.seeded) request.speech.seed = 0;
  }
  request.seeded = true;
  return {std::move(request), std::move(note)};
}

BookOutline BookService::outline(const BookRequest& given, const std::stop_token& stop) const {
  ResolvedBook resolved = resolve(given);
  const BookRequest& request = resolved.request;
  if (request.lines != true) {
    return {.speech = SpeechService(runtime_).outline(request.speech, stop), .resolved = std::move(resolved)};
  }
  if (insists_on_check(request)) find_checking_model(runtime_.models(), request);
  const BookPlan plan = plan_book(runtime_, request, /*fetch=*/false, stop);
  return {plan.voices.front()->outline(), plan.narrated, std::move(resolved)};
}

SpeechPreview BookService::preview(const BookRequest& given, const std::stop_token& stop) const {
  const BookRequest request = resolve(given).request;
  if (request.lines != true) return SpeechService(runtime_).preview(request.speech, stop);
  const BookPlan plan = plan_book(runtime_, request, /*fetch=*/false, stop);
  SpeechPreview preview;
  for (const BookLine& line : plan.book.lines) {
    preview.text += (preview.text.empty() ? "" : "\n") + line.spoken;
    preview.pieces.push_back(line.spoken);
  }
  return preview;
}

BookResult BookService::make(const BookRequest& request, const SpeechOutput& output, const BookEvents& events,
                             const Run& run) const {
  const PieceStore store;
  if (insists_on_check(request)) find_checking_model(runtime_.models(), request);
  events.progress({});
  const BookPlan plan = plan_book(runtime_, request, /*fetch=*/true, run.stop);
  for (const auto& voice : plan.voices) {
    if (!voice->outline().note.empty()) run.events.notice(voice->outline().note);
  }
  for (const std::string& warning : plan.book.warnings) events.warning(warning);
  BookResult result{.state = {.book = plan.book}};
  for (const PlannedLine& line : plan.lines) result.state.lines.push_back({.edited = line.edited});
  events.read(result.state);

  const Stopwatch clock;
  {
    const PieceStore::Hold hold(store, keys_of(plan));
    store.trim(store.limit());
    Recording recording = record_book(runtime_, request, plan, store, hold, events, run);
    const double recorded_at = clock.seconds();
    JoinedBook joined = join(runtime_, request.speech, plan.book, std::move(recording.pieces), output, events, run);
    SpeechResult& speech = result.speech = std::move(recording.speech);
    speech.sample_rate = joined.sample_rate;
    speech.duration = joined.duration;
    speech.timings.first_audio = recorded_at - speech.timings.load;
    speech.timings.synthesis = clock.seconds() - speech.timings.load;
    result.state.lines = std::move(recording.lines);
    result.state.times = std::move(joined.lines);
    result.verify_model = std::move(recording.verify_model);
  }
  store.trim(store.limit());  // Not after a failure: that job's pieces are the next run's.
  return result;
}

}  // namespace kinevox
