#include "cli/transcribe.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cerrno>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/held_file.h"
#include "base/stopwatch.h"
#include "base/wording.h"
#include "cli/client/venue.h"
#include "cli/flags.h"
#include "cli/local_run.h"
#include "cli/say_io.h"
#include "jobs/listener.h"
#include "request/transcript_formats.h"
#include "server/submission.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kTranscribeExamples = R"(Examples:
  kinevox transcribe interview.m4a
  kinevox transcribe lecture.mp4 -o lecture.srt
  kinevox transcribe call.wav --language german --model whisper-small
  kinevox transcribe memo.ogg --words --json)";

constexpr std::int64_t kMostPipedBytes = std::int64_t{4} << 30;  // A day of 16 kHz samples fits.

struct TranscribeOptions {
  TranscriptionRequest request;
  std::string file;
  std::optional<std::string> output;
  std::optional<std::string> format;
  bool words = false;
  bool json = false;
  VenueOptions venue;
};

// "text", "json", "srt" or "vtt".
std::string choose_format(const TranscribeOptions& options, bool to_file) {
  const auto known = [](const std::string& name) -> std::optional<std::string> {
    if (name == "txt") return "text";
    return name == "text" || name == "json" || name == "srt" || name == "vtt" ? std::optional(name) : std::nullopt;
  };
  constexpr const char* kRemedy = "Use text, json, srt or vtt.";
  const std::string extension = to_file ? lower_case(fs::path(*options.output).extension().string()) : "";
  const std::optional<std::string> by_name = extension.empty() ? std::nullopt : known(extension.substr(1));
  std::optional<std::string> format = by_name;
  if (options.format) {
    format = known(lower_case(*options.format));
    if (!format) throw refusal("format", fmt::format("There is no format called '{}'.", *options.format), kRemedy);
    if (by_name && by_name != format) {
      throw refusal("format", fmt::format("{} is not the name of a {} file.", *options.output, *format), "Change one.");
    }
  } else if (!by_name && !extension.empty()) {
    throw refusal("output", fmt::format("The extension {} names no format of a transcript.", extension),
                  "Use .txt, .json, .srt or .vtt, or give --format.");
  }
  if (options.json && !to_file && format.value_or("json") != "json") {
    throw refusal("format", "The transcript and the report cannot both go to stdout.", "Name a file with -o.");
  }
  return format.value_or(options.json && !to_file ? "json" : "text");
}

// Whisper goes through a recording more than once, so what can be read only once is kept first.
HeldFile spool(const std::string& file) {
  if (file == "-" && ::isatty(STDIN_FILENO) != 0) throw refusal("file", "A terminal gives no sound.", "Name a file.");
  const Descriptor opened = file == "-" ? Descriptor() : open_file(file, O_RDONLY);
  HeldFile copy = HeldFile::in_folder(fs::temp_directory_path(), "the recording");
  std::array<char, 65536> buffer{};
  std::int64_t total = 0;
  while (const ssize_t count = ::read(file == "-" ? STDIN_FILENO : opened.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw blame("file", io_error("read", file));
    total += count;
    if (total > kMostPipedBytes) {
      throw refusal("file", fmt::format("The pipe gives more than {} GiB.", kMostPipedBytes >> 30),
                    "Save it as a file, and name that.");
    }
    write_all(copy.descriptor(), {buffer.data(), static_cast<std::size_t>(count)}, "the recording");
  }
  return copy;
}

// Null if the command must do it by itself.
Json transcribe_on_server(const Venue& venue, const TranscriptionRequest& request, StatusLine& status) {
  Json report;
  venue.offer([&](const ServerClient& server) {
    const auto& [model, device, engine] = request.listener;
    const char* granularity = request.timing == Timing::words  ? "word"
                              : request.timing == Timing::none ? "none"
                                                               : "segment";
    Json fields = {{"response_format", "verbose_json"},
                   {"timestamp_granularities", Json::array({granularity})},
                   {"engine", engine}};
    if (device) fields["device"] = to_string(*device);
    if (request.language) fields["language"] = *request.language;
    if (request.prompt) fields["prompt"] = *request.prompt;
    if (model && venue.is_for_server(model)) {
      fields["model"] = *model;
    } else if (model) {
      const bool on_disk = !find_whisper(venue.runtime().models(), request.listener).folder.empty();
      fields["model"] = venue.name_on_server(*model, on_disk);
    }
    RemoteJob job(server);
    fields["file"] = {{"id", job.upload("file", request.audio)}};
    status.show("Transcribing on the server");
    try {
      report = server.call({.method = "POST", .path = "/v1/audio/transcriptions", .json = to_text(fields)});
    } catch (const Error& error) {
      Error::Details details = error.details();
      details.cause = job.reword(details.cause);
      throw Error(details);
    }
    for (const Json& warning : report.at("warnings")) print_warning(warning);
    for (const char* key : {"warnings", "usage"}) report.erase(key);
    if (!report.contains("segments")) return;
    for (Json& segment : report["segments"]) segment.erase("compression_ratio");
  });
  return report;
}

Json transcribe_here(const Venue& venue, TranscriptionRequest request, StatusLine& status) {
  Runtime runtime = venue.runtime();
  request.listener.model = venue.name_here(request.listener.model);
  const auto progress = [&](const SpeechProgress& now) {
    status.show(fmt::format("Transcribing: {}%, {} so far", static_cast<int>(now.fraction * 100),
                            format_seconds(now.duration)));
  };
  const SpeechEvents events{.progress = progress, .warning = print_warning};
  return report_of(transcribe(runtime, request, events, local_run(status)), request.timing);
}

Json listen_to(const TranscribeOptions& options, const Venue& venue, Timing timing) {
  std::error_code absent;
  std::optional<HeldFile> copy;
  if (options.file == "-" || options.file == "/dev/stdin" || fs::is_fifo(options.file, absent))
    copy = spool(options.file);
  TranscriptionRequest request = options.request;
  request.audio = copy ? copy->path() : fs::path(options.file);
  request.timing = timing;
  validate(request);
  StatusLine status;
  try {
    const Json report = transcribe_on_server(venue, request, status);
    return report.is_null() ? transcribe_here(venue, request, status) : report;
  } catch (const Error& error) {
    Error::Details details = error.details();
    if (!copy || !details.cause.starts_with(copy->path().string())) throw;
    details.cause.replace(0, copy->path().string().size(), options.file == "-" ? "Standard input" : options.file);
    throw Error(details);
  }
}

void run_transcribe(const TranscribeOptions& options) {
  const Stopwatch clock;
  const Venue venue(options.venue);
  const bool to_file = options.output && !is_stdout(*options.output);
  const std::string format = choose_format(options, to_file);
  const bool captions = format == "srt" || format == "vtt";
  const bool timed = options.json || format != "text";
  if (options.words && !timed) throw refusal("words", "Plain text has no times.", "Use --format json, srt or vtt.");
  std::optional<OutputFile> output;
  if (std::error_code absent; to_file && fs::equivalent(*options.output, options.file, absent)) {
    throw refusal("output", fmt::format("{} is also the input, and would be lost.", options.file),
                  "Choose another name.");
  }
  try {
    if (to_file) output.emplace(*options.output);
  } catch (const Error& error) {
    throw blame("output", error);
  }

  Json report = listen_to(options, venue,
                          options.words || captions ? Timing::words
                          : timed                   ? Timing::segments
                                                    : Timing::none);
  const auto text = [&](const char* key) { return report.at(key).get<std::string>(); };
  const CaptionUnit unit = options.words ? CaptionUnit::word : CaptionUnit::sentence;
  const std::string content = captions           ? captions_of(report, parse_caption_format(format), unit)
                              : format == "json" ? to_text(report) + "\n"
                                                 : text("text") + "\n";
  print_note(fmt::format("Transcribed {} in {} ({}; {} on {} with {}).", format_seconds(report.at("duration")),
                         format_seconds(clock.seconds()), text("language"), text("model"), text("device"),
                         text("engine")));
  write_all(output ? output->descriptor() : STDOUT_FILENO, content, output ? *options.output : "standard output");
  if (!output) return;
  report["output"] = output->commit().string();
  options.json ? print_json(report) : print_result(text("output"));
}

}  // namespace

void add_transcribe(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("transcribe", "Write down what a recording says");
  const auto options = std::make_shared<TranscribeOptions>();
  TranscriptionRequest& request = options->request;
  verb.add_option("FILE", options->file, "Audio, or video with sound; - is stdin")->required();
  const Flags flags(verb, "Options");
  flags.name("-o,--output", "FILE", "Where to write: .txt, .json, .srt or .vtt [stdout]", options->output);
  flags.name("--format", "NAME", "text, json, srt or vtt [by the extension]", options->format);
  flags.set("--words", "Time each word; in captions, show one at a time", options->words, true);
  flags.words("--language", "NAME", "A code or an English name [detected]", request.language);
  flags.words("--prompt", "TEXT", "Words that guide the spelling, such as names", request.prompt);
  flags.name("--model", "NAME", "A Whisper from `kinevox list`, or a folder [whisper-base]", request.listener.model);
  flags.set("--json", "Report the result, or the error, as JSON", options->json, true);
  const Flags machine(verb, "Where it runs");
  machine.device_and_engine(request.listener.device, request.listener.engine);
  machine.venue(options->venue);
  verb.footer(kTranscribeExamples);
  verb.callback([options] { run_transcribe(*options); });
}

}  // namespace kinevox
