#include "cli/say.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "cli/client/speech.h"
#include "cli/console.h"
#include "cli/local_run.h"
#include "cli/say_options.h"
#include "cli/status.h"
#include "jobs/speech_service.h"
#include "request/checks.h"
#include "request/reports.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kExamples = R"(Examples:
  kinevox say "Hello from Kinevox." -o hello.wav
  kinevox say --file chapter.txt --voice en_GB-cori-high -o chapter.mp3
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

SpeechRequest with_names_here(const Venue& venue, SpeechRequest request) {
  std::optional<std::string>& model = request.model ? request.model : request.voice;
  model = venue.name_here(model);
  return request;
}

void preview(const SayOptions& options, const Venue& venue, const SpeechRequest& request) {
  if (options.files.output) throw refusal("output", "A preview makes no audio.", "Leave out one of the two options.");
  venue.offer([](const ServerClient&) { throw refusal("preview", "A server makes no preview.", "Use --local."); });
  Runtime runtime = venue.runtime();
  const SpeechPreview shown = SpeechService(runtime).preview(with_names_here(venue, request));
  if (options.json) return print_json({{"text", shown.text}, {"pieces", shown.pieces}});
  for (const std::string& piece : shown.pieces) print_result(piece);
}

Json say_here(const Venue& venue, const SpeechRequest& request, SayOutput& output, StatusLine& status) {
  Runtime runtime = venue.runtime();
  const SpeechResult result = SpeechService(runtime).speak(with_names_here(venue, request), output.destination(),
                                                           show_speech(status), local_run(status));
  Json report = {{"output", output.commit()}};
  report.update(report_of(request, result, /*total=*/0));
  return report;
}

void say(const SayOptions& options) {
  const Stopwatch clock;
  const Venue venue(options.venue);
  SpeechRequest request = options.request;
  request.text = read_text(options.files);
  if (options.preview) return preview(options, venue, request);
  SayOutput output(options.files, request.ref_audio);
  request.format = output.format();

  StatusLine status;
  Json report = say_on_server(venue, request, output, status);
  if (report.is_null()) report = say_here(venue, request, output, status);
  report["timings"]["total"] = to_millisecond(clock.seconds());

  const auto text = [&](const char* key) { return report.at(key).get<std::string>(); };
  if (report.at("truncated") == true)
    print_warning("The speech is truncated: --max-tokens ended it before the text did.");
  print_note(fmt::format("Made {} of speech in {} ({} on {} with {}, seed {}).", format_seconds(report.at("duration")),
                         format_seconds(clock.seconds()), text("model"), text("device"), text("engine"), request.seed));
  if (options.json) {
    print_json(report);
  } else if (text("output") != "-") {
    print_result(text("output"));
  }
}

}  // namespace

void add_say(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("say", "Turn text into speech");
  const auto options = std::make_shared<SayOptions>();
  add_say_options(verb, *options);
  verb.footer(kExamples);
  verb.callback([options] { say(*options); });
}

}  // namespace kinevox
