#include "pipelines/book.h"

#include <unistd.h>

#include "media/book_joiner.h"
#include "media/subtitle_track.h"
#include "text/unicode.h"
#include "worker/orders.h"

namespace kinevox {

Book read(const ReadBookOrder& order, Errand& errand) {
  const Vitals::Effort effort(errand.vitals());
  const auto language_of = [](const Reader& reader) { return spelling_language(reader.request, reader.model); };
  return read_book(order, language_of, [&] { errand.post([&] { effort.advance(); }); });
}

JoinedBook join(const JoinBookOrder& order, int output, Errand& errand) {
  constexpr double kReportInterval = 0.1;  // Seconds.
  std::optional<Vitals::Effort> effort;    // Waiting for a slow reader is no hang.
  if (::lseek(output, 0, SEEK_CUR) >= 0) effort.emplace(errand.vitals());
  Stopwatch since_report;
  const auto progress = [&](const SpeechProgress& now) {
    errand.post([&] {
      if (effort) effort->advance();
      if (since_report.seconds() < kReportInterval && now.fraction < 1) return;
      since_report = {};
      errand.send(now);
    });
  };
  const auto warning = [&](const std::string& text) { errand.send(Warning{text}); };
  return join_book(order, output, {.progress = progress, .warning = warning}, errand.stop());
}

Accepted add_subtitles(const SubtitleOrder& order, int output) {
  copy_with_subtitles(order.clip, order.cues, three_letter_code(order.language), output, order.output_name);
  return {};
}

}  // namespace kinevox
