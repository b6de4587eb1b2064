#include "cli/voices.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/output_file.h"
#include "base/wording.h"
#include "cli/client/venue.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "cli/local_run.h"
#include "cli/say_io.h"
#include "jobs/voices/service.h"
#include "jobs/voices/store.h"
#include "request/checks.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kVoicesExamples = R"(Examples:
  kinevox voices add Anna --from clip.m4a
  kinevox voices add Anna --from clip.m4a --text "What the clip says."
  kinevox voices add Narrator --describe "An old storyteller, slow and warm."
  kinevox say "Once upon a time." --voice Narrator
  kinevox voices export Anna -o anna.kvoice
  kinevox voices import anna.kvoice)";

struct VoicesOptions {
  NewVoice voice;
  std::optional<std::string> file;  // To read or to write.
  std::optional<std::string> description;
  VoiceDesign design{.seed = random_seed()};
  std::optional<std::filesystem::path> lease_file;
  std::optional<std::string> new_name;
  bool transcribe = false;
  bool no_transcribe = false;
  bool json = false;
};

Json to_json(const SavedVoice& voice) {
  Json report = report_of(voice);
  report["recording"] = recording_path(voice).string();
  return report;
}

GivenFile given(const std::string& path, const char* field) {
  return path == "-" ? GivenFile{"/dev/stdin", "Standard input", field} : GivenFile{path, path, field};
}

void show_saved(const SavedVoice& voice, bool json) {
  if (json) return print_json(to_json(voice));
  print_result(fmt::format("Saved the voice '{}' ({}).", voice.name, format_seconds(voice.duration)));
}

void add_recording(Runtime& runtime, VoicesOptions options, StatusLine& status) {
  NewVoice& wanted = options.voice;
  if (options.transcribe || wanted.listener.model) wanted.transcribe = true;
  if (options.no_transcribe && std::exchange(wanted.transcribe, false) == true) {
    throw refusal("no_transcribe", "Whisper is both asked for and declined.", "Leave out one of the two options.");
  }
  wanted.listener.model = Venue(VenueOptions()).name_here(wanted.listener.model);
  const SavedVoice voice = VoiceService(runtime).add(wanted, given(options.file.value(), "from"), local_run(status));
  if (!wanted.text && voice.transcript) {
    print_note(fmt::format("Whisper heard: {}\nIf that is wrong, add the voice again with --text and --replace.",
                           *voice.transcript));
  }
  show_saved(voice, options.json);
}

void add(const CLI::App& verb, VoicesOptions options) {
  if (options.file.has_value() == options.description.has_value()) {
    throw refusal("", "A voice comes either from a recording or from a description.",
                  "Give one of --from FILE and --describe TEXT.");
  }
  Runtime runtime = local_runtime(options.lease_file);
  StatusLine status;
  if (options.file) {
    for (const char* field : {"model", "language", "seed", "device", "engine", "lease-file"}) {
      if (verb.count(fmt::format("--{}", field)) == 0) continue;
      throw refusal("", fmt::format("--{} is for --describe. A recording is saved for every model.", field),
                    "Leave the option out.");
    }
    return add_recording(runtime, std::move(options), status);
  }
  if (const auto flag = first_given(verb, {"--transcribe", "--no-transcribe", "--whisper"})) {
    throw refusal(*flag, "A designed voice has the words that it was given to say.", "Leave the option out.");
  }
  options.design.description = options.description.value_or("");
  options.design.model = Venue(VenueOptions()).name_here(options.design.model);
  const SpeechEvents events{.progress = [&](const SpeechProgress&) { status.show("Designing the voice"); },
                            .warning = print_warning};
  const SavedVoice voice = VoiceService(runtime).design(options.voice, options.design, events, local_run(status));
  print_note(
      fmt::format("Designed with seed {}. Its recording is {}.", options.design.seed, recording_path(voice).string()));
  show_saved(voice, options.json);
}

void list(const VoicesOptions& options) {
  const auto [voices, damaged] = list_saved_voices();
  if (options.json) {
    Json report = {{"voices", Json::array()}, {"damaged", Json::array()}};
    for (const SavedVoice& voice : voices) report["voices"].push_back(to_json(voice));
    for (const auto& [name, problem] : damaged) report["damaged"].push_back({{"name", name}, {"problem", problem}});
    return print_json(report);
  }
  std::size_t width = 0;
  for (const SavedVoice& voice : voices) width = std::max(width, voice.name.size());
  for (const SavedVoice& voice : voices) {
    const std::string about =
        voice.description ? "Designed: " + *voice.description : voice.transcript.value_or("(no transcript)");
    print_result(fmt::format("{:<{}}  {:>6}  {}", voice.name, width, format_seconds(voice.duration), printable(about)));
  }
  for (const DamagedVoice& voice : damaged) print_warning(voice.problem);
  if (voices.empty())
    print_note("No voices are saved. See `kinevox voices --help`, or `kinevox list --voices` for presets.");
}

void rm(const VoicesOptions& options) {
  remove_voice(options.voice.name);
  if (options.json) return print_json({{"name", options.voice.name}, {"deleted", true}});
  print_result(fmt::format("Removed the voice '{}'.", options.voice.name));
}

void export_voice(const VoicesOptions& options) {
  const int stream = options.file && is_stdout(*options.file) ? take_stdout() : -1;
  const OpenVoice open = open_saved_voice(options.voice.name);
  const std::string content = write_voice_file(open.voice, read_recording(open));
  std::string path = "-";
  if (stream >= 0) {
    write_all(stream, content, "standard output");
  } else {
    OutputFile file(options.file.value_or(open.voice.name + kVoiceFileExtension),
                    options.file ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);
    write_all(file.descriptor(), content, "the voice");
    path = file.commit();
  }
  if (options.json) return print_json({{"name", open.voice.name}, {"output", path}, {"bytes", content.size()}});
  if (stream < 0) print_result(path);
}

void import_voice(const VoicesOptions& options) {
  Runtime runtime = local_runtime();
  const GivenFile file = given(options.file.value_or(""), "file");
  show_saved(VoiceService(runtime).import_file(file, options.new_name, options.voice.replace), options.json);
}

void declare_add(CLI::App& verb, VoicesOptions& options) {
  const Flags flags(verb, "Options");
  flags.name("--from", "FILE", "A recording with 3 to 15 seconds of clear speech", options.file);
  flags.words("--describe", "TEXT", "Or a description, from which the voice is designed once", options.description);
  flags.words("--text", "TEXT", "What the recording says, or what the designed voice is to say", options.voice.text);
  const Flags listen(verb, "With --from and no --text, Whisper writes the words down");
  listen.set("--transcribe", "Fail if it cannot, and save no voice", options.transcribe, true);
  listen.name("--whisper", "NAME", "Use this model of it [whisper-base]", options.voice.listener.model);
  listen.set("--no-transcribe", "Save the voice without a transcript", options.no_transcribe, true);
  const Flags design(verb, "With --describe");
  design.name("--model", "NAME", "A VoiceDesign model [chosen]", options.design.model);
  design.words("--language", "NAME", "The language of the text [auto]", options.design.language);
  design.seed(options.design.seed);
  design.device_and_engine(options.design.device, options.design.engine);
  design.lease_file(options.lease_file);
}

}  // namespace

void add_voices(CLI::App& app) {
  CLI::App& voices = *app.add_subcommand("voices", "Save a voice from a recording or a description");
  const auto options = std::make_shared<VoicesOptions>();
  const auto declare = [&](const char* name, const char* help) {
    CLI::App* verb = voices.add_subcommand(name, help)->group("Verbs");
    verb->add_flag("--json", options->json, "Report the result, or the error, as JSON")->disable_flag_override();
    return verb;
  };
  CLI::App* adding = declare("add", "Save a voice");
  declare("list", "List the saved voices")->callback([options] { list(*options); });
  CLI::App* removing = declare("rm", "Delete a saved voice")->callback([options] { rm(*options); });
  CLI::App* exporting = declare("export", "Write a voice to one file")->callback([options] { export_voice(*options); });
  CLI::App* importing = declare("import", "Save an exported voice")->callback([options] { import_voice(*options); });

  for (CLI::App* verb : {adding, removing, exporting}) {
    verb->add_option("NAME", options->voice.name, "The voice's name")->required();
  }
  for (CLI::App* verb : {adding, importing}) {
    verb->add_flag("--replace", options->voice.replace, "Replace a voice of the same name")->disable_flag_override();
  }
  declare_add(*adding, *options);
  adding->callback([options, adding] { add(*adding, *options); });
  Flags(*exporting, "Options").name("-o,--output", "FILE", "Where to write; - is stdout [NAME.kvoice]", options->file);
  importing->add_option("FILE", options->file, "A file from `kinevox voices export`; - is stdin")->required();
  Flags(*importing, "Options").name("--name", "NAME", "Save it under another name", options->new_name);

  voices.require_subcommand(0, 1)->footer(kVoicesExamples);
  voices.callback([&voices] {
    if (voices.get_subcommands().empty()) throw CLI::CallForHelp();
  });
}

}  // namespace kinevox
