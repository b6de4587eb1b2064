#include "cli/say.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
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

void preview(const SayOptions& options, const SpeechRequest& request) {
  if (options.files.output) throw refusal("output", "A preview makes no audio.", "Leave out one of the two options.");
  Runtime runtime = local_runtime();
  const SpeechPreview shown = SpeechService(runtime).preview(request);
  if (options.json) return print_json({{"text", shown.text}, {"pieces", shown.pieces}});
  for (const std::string& piece : shown.pieces) print_result(piece);
}

void say(const SayOptions& options) {
  const Stopwatch clock;
  SpeechRequest request = options.request;
  request.text = read_text(options.files);
  if (options.preview) return preview(options, request);
  SayOutput output(options.files, request.ref_audio);
  request.format = output.format();

  Runtime runtime = local_runtime(options.lease_file);
  StatusLine status;
  const SpeechResult result =
      SpeechService(runtime).speak(request, output.destination(), show_speech(status), local_run(status));

  const std::string path = output.commit();
  if (result.truncated) print_warning("The speech is truncated: --max-tokens ended it before the text did.");
  print_note(fmt::format("Made {} of speech in {} ({} on {}, seed {}).", format_seconds(result.duration),
                         format_seconds(clock.seconds()), result.model, to_string(result.device), request.seed));
  if (options.json) {
    Json report = {{"output", path}};
    report.update(report_of(request, result, clock.seconds()));
    print_json(report);
  } else if (path != "-") {
    print_result(path);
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
