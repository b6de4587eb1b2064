#include "cli/say.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/say_options.h"
#include "cli/status.h"
#include "jobs/speech_service.h"
#include "jobs/worker.h"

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

SpeechJobEvents show_speech(StatusLine& status) {
  const auto progress = [&](const SpeechProgress& now) {
    status.show(fmt::format("Speaking: {}% of the text, {} so far", static_cast<int>(now.fraction * 100),
                            format_seconds(now.duration)));
  };
  return {.notice = print_note,
          .loading = [&](const std::string& model) { status.show("Loading " + model); },
          .speech = {.progress = progress, .warning = print_warning}};
}

Json to_json(const SpeechRequest& request, const SpeechResult& result, const std::string& output, double total) {
  const auto or_null = [](const std::optional<std::string>& text) { return text ? Json(*text) : Json(); };
  return {{"output", output},
          {"format", to_string(request.format)},
          {"sample_rate", result.sample_rate},
          {"duration", result.duration},
          {"truncated", result.truncated},
          {"seed", request.seed},
          {"model", result.model},
          {"voice", or_null(result.voice)},
          {"speaker", or_null(result.speaker)},
          {"engine", result.engine},
          {"device", to_string(result.device)},
          {"quantize", to_string(result.quantize)},
          {"pieces", result.pieces},
          {"retries", result.retries},
          {"peak_memory_bytes", result.peak_memory_bytes},
          {"timings",
           {{"load", to_millisecond(result.timings.load)},
            {"first_audio", to_millisecond(result.timings.first_audio)},
            {"synthesis", to_millisecond(result.timings.synthesis)},
            {"total", to_millisecond(total)}}}};
}

void say(const SayOptions& options) {
  const Stopwatch clock;
  SpeechRequest request = options.request;
  request.text = read_text(options.files);
  SayOutput output(options.files, request.ref_audio);
  request.format = output.format();

  const HubSettings settings = HubSettings::from_environment();
  const SpeechService service(Hub(settings, show_downloads(settings)), worker_program());
  StatusLine status;
  const SpeechResult result = service.speak(request, output.destination(), show_speech(status));

  const std::string path = output.commit();
  if (result.truncated) print_warning("The speech is truncated: --max-tokens ended it before the text did.");
  print_note(fmt::format("Made {} of speech in {} ({} on {}, seed {}).", format_seconds(result.duration),
                         format_seconds(clock.seconds()), result.model, to_string(result.device), request.seed));
  if (options.json) {
    print_json(to_json(request, result, path, clock.seconds()));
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
