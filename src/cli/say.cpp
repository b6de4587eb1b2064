#include "cli/say.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "cli/client/speech.h"
#include "cli/console.h"
#include "cli/local_run.h"
#include "cli/say_lines.h"
#include "cli/say_options.h"
#include "cli/status.h"
#include "jobs/book/report.h"
#include "request/checks.h"
#include "request/reports.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSayExamples = R"(Examples:
  kinevox say "Hello from Kinevox." -o hello.wav
  kinevox say --file chapter.txt --voice en_GB-cori-high -o chapter.mp3
  kinevox say --file novel.epub -o novel.m4b --captions novel.vtt
  kinevox say "Guten Morgen." --voice serena --language german
  kinevox say "In my own voice." --ref-audio me.m4a --ref-text "What I said."
  kinevox say "Once upon a time." --instruct "An old storyteller, slow and warm."
  echo "As it is made." | kinevox say -o - | ffplay -nodisp -autoexit -)";

SpeechEvents show_speech(StatusLine& status) {
  const auto progress = [&](const SpeechProgress& now) {
    status.show(fmt::format("Speaking: {}% of the text, {} so far", static_cast<int>(now.fraction * 100),
                            format_seconds(now.duration)));
  };
  return {.progress = progress, .warning = print_warning};
}

void preview(const SayOptions& options, const Venue& venue, const BookRequest& request) {
  if (options.files.output || !options.captions.files.empty()) {
    throw refusal(options.files.output ? "output" : "captions", "A preview makes no audio.",
                  "Leave out one of the two options.");
  }
  venue.offer([](const ServerClient&) { throw refusal("preview", "A server makes no preview.", "Use --local."); });
  Runtime runtime = venue.runtime();
  const SpeechPreview shown = BookService(runtime).preview(venue.with_names_here(request));
  if (options.json) return print_json({{"text", shown.text}, {"pieces", shown.pieces}});
  for (const std::string& piece : shown.pieces) print_result(piece);
}

Json say_here(const Venue& venue, const BookRequest& given, SayOutput& output, SayCaptions& captions,
              StatusLine& status) {
  Runtime runtime = venue.runtime();
  const BookService books(runtime);
  const auto [request, note] = books.resolve(venue.with_names_here(given));
  if (!note.empty()) print_note(note);
  Json made;
  if (request.lines == true) {
    const BookResult result = books.make(request, output.destination(), show_lines(status), local_run(status));
    captions.write([&](CaptionFormat format, CaptionUnit unit, int descriptor, const std::string& name) {
      write_all(descriptor, write_captions(result.state.book.lines, result.state.times, format, unit), name);
    });
    made = report_of(request, result, /*total=*/0);
  } else {
    const SpeechResult result =
        SpeechService(runtime).speak(request.speech, output.destination(), show_speech(status), local_run(status));
    made = report_of(request.speech, result, /*total=*/0);
  }
  Json report = {{"output", output.commit()}};
  report.update(made);
  captions.commit(report);
  return report;
}

// A stream is live unless something needs all of its lines, and no check ever holds it up.
void keep_stream_live(BookRequest& request) {
  validate(request);  // While its options are still the user's.
  if (request.verify == true || request.verify_model) {
    throw refusal(request.verify_model ? "verify_model" : "verify",
                  "A stream is not checked, since its sound cannot be taken back.", "Write to a file instead.");
  }
  request.verify = false;
  request.lines = needs_lines(request);
  if (request.lines == true) print_note("This is made line by line, so the stream starts when the last line is made.");
}

void say(const SayOptions& options, bool seeded) {
  const Stopwatch clock;
  const Venue venue(options.venue);
  BookRequest request = options.request;
  request.seeded = seeded;
  read_source(options.files, request);
  ask_for_captions(options.captions, request);
  if (options.preview) return preview(options, venue, request);
  SayOutput output(options.files, request.speech.ref_audio);
  SayCaptions captions(options.captions,
                       {output.destination().name, text_file_of(options.files), request.speech.ref_audio.value_or("")});
  request.speech.format = output.format();
  if (output.is_stream()) keep_stream_live(request);

  StatusLine status;
  Json report = say_on_server(venue, request, output, captions, status);
  if (report.is_null()) report = say_here(venue, request, output, captions, status);
  report["timings"]["total"] = to_millisecond(clock.seconds());

  const auto text = [&](const char* key) { return report.at(key).get<std::string>(); };
  if (report.at("truncated") == true)
    print_warning("The speech is truncated: --max-tokens ended it before the text did.");
  print_note(fmt::format("Made {} of speech in {} ({} on {} with {}, seed {}).", format_seconds(report.at("duration")),
                         format_seconds(clock.seconds()), text("model"), text("device"), text("engine"),
                         report.at("seed").dump()));
  note_lines(report);
  if (options.json) {
    print_json(report);
  } else if (text("output") != "-") {
    print_result(text("output"));
  }
  exit_if_flagged(report);
}

}  // namespace

void add_say(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("say", "Turn text into speech");
  const auto options = std::make_shared<SayOptions>();
  add_say_options(verb, *options);
  verb.footer(kSayExamples);
  verb.callback([options, &verb] { say(*options, /*seeded=*/verb.count("--seed") > 0); });
}

}  // namespace kinevox
