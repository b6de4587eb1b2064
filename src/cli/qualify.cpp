#include "cli/qualify.h"

#include <sys/utsname.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "base/memory.h"
#include "base/output_file.h"
#include "base/utc.h"
#include "cli/flags.h"
#include "cli/local_run.h"
#include "cli/qualify/ffprobe.h"
#include "cli/qualify/known_runs.h"
#include "cli/qualify/summary.h"
#include "cli/qualify/trial.h"
#include "cli/visual/options.h"
#include "jobs/video_service.h"
#include "request/checks.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kPrompt = "A red fox crosses a frozen lake at dawn, and the snow crunches under its paws.";
constexpr std::uint64_t kSeed = 42;

constexpr const char* kQualifyFooter =
    R"(It starts a server of its own, and fails unless the API, the worker and ffprobe agree on each clip's size and
frames, the worker has exited and the lease is free.

Examples:
  kinevox qualify
  kinevox qualify --size 512x320x33 --size 1920x1088x121 --engine torch --keep clips)";

struct QualifyOptions {
  VideoRequest request{.prompt = kPrompt};
  std::vector<ClipSize> sizes;
  std::optional<std::uint64_t> seed;
  bool engine_given = false;
  std::optional<fs::path> output, keep, lease_file;
  bool json = false;
};

struct Schedule {
  Json machine;
  std::string model;
  std::vector<Trial> trials;
};

Json describe_machine(Runtime& runtime) {
  utsname system{};
  ::uname(&system);
  Json gpus = Json::array();
  for (const WorkerSurvey::Gpu& gpu : runtime.survey(kTorch).gpus) {
    gpus.push_back({{"device", to_string(gpu.device)}, {"name", gpu.name}, {"total_bytes", gpu.total_bytes}});
  }
  return {{"system", system.sysname},
          {"release", system.release},
          {"architecture", system.machine},
          {"memory_bytes", measure_memory().total_bytes},
          {"gpus", gpus}};
}

// Refuses any size that cannot be made before the first is begun, and then fetches the model, so that no run's time
// holds a download. The workers that this takes are gone when it returns.
Schedule schedule(const QualifyOptions& options) {
  Runtime runtime = local_runtime(options.lease_file);
  const Models& models = runtime.models();
  const VideoService service(runtime);
  const std::string name = options.request.model.value_or(models.default_video());
  const VideoModel model = models.find_video(name, {});
  const std::vector<LeaseStatus> named_lease = runtime.leases().status();

  Schedule found{.model = model.name};
  for (const ClipSize& size : options.sizes.empty() ? known_sizes() : options.sizes) {
    Trial trial{.request = options.request};
    VideoRequest& request = trial.request;
    request.model = name;
    request.size = size.picture;
    request.frames = size.frames;
    request.seed = options.seed.value_or(kSeed);
    trial.known = find_known_run(model, service.outline(request).route.device, size);
    if (trial.known != nullptr && options.sizes.empty() && !options.engine_given) {
      request.engine = trial.known->engine;
      service.outline(request);
    }
    if (!named_lease.empty()) trial.lease_file = named_lease.front().file;
    if (options.keep) trial.keep_as = *options.keep / fmt::format("{}-{}", found.trials.size() + 1, to_string(size));
    found.trials.push_back(std::move(trial));
  }
  if (std::error_code failure; options.keep && (fs::create_directories(*options.keep, failure), failure)) {
    throw refusal("keep", fmt::format("Cannot make the folder {}: {}.", options.keep->string(), failure.message()),
                  "Name one that you can write in.");
  }
  models.video(name, {});
  found.machine = describe_machine(runtime);
  return found;
}

std::unique_ptr<OutputFile> open_report(const std::optional<fs::path>& path) {
  try {
    return std::make_unique<OutputFile>(path.value_or("qualify.json"),
                                        path ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);
  } catch (const Error& error) {
    throw blame("output", error);
  }
}

void qualify(const QualifyOptions& options) {
  const std::unique_ptr<OutputFile> file = open_report(options.output);
  const std::string ffprobe = ffprobe_version();
  const auto [machine, model, trials] = schedule(options);

  Json report = {{"passed", true},
                 {"started_at", format_utc(unix_seconds())},
                 {"machine", machine},
                 {"ffprobe", ffprobe},
                 {"model", model},
                 {"prompt", kPrompt},
                 {"seed", trials.front().request.seed},
                 {"runs", Json::array()}};
  for (const Trial& trial : trials) {
    Json& runs = report["runs"];
    print_note(fmt::format("Run {} of {}: {}", runs.size() + 1, trials.size(), to_string(trial.size())));
    runs.push_back(run_trial(trial));
    if (runs.back().at("passed") == false) report["passed"] = false;
  }

  write_all(file->descriptor(), report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n", "the report");
  const std::string path = file->commit().string();
  report["output"] = path;
  options.json ? print_json(report) : print_result(format_figures(report.at("runs")) + "\n\nThe report is " + path);
  for (const std::string& failure : list_failures(report.at("runs"))) print_note("kinevox: " + failure);
  if (report.at("passed") == false) throw CLI::RuntimeError(/*exit_code=*/1);
}

}  // namespace

void add_qualify(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("qualify", "Measure and check real video jobs on this machine");
  const auto options = std::make_shared<QualifyOptions>();
  VideoRequest& request = options->request;

  const Flags flags(verb, "Options");
  const auto add_sizes = [options](const std::vector<std::string>& values) {
    for (const std::string& value : values) options->sizes.push_back(parse_clip_size(value));
  };
  verb.add_option_function<std::vector<std::string>>("--size", add_sizes,
                                                     "A clip to make; repeatable [896x512x121 and 1280x704x121]")
      ->type_name("WxHxFRAMES")
      ->allow_extra_args(false);
  flags.name("--model", "NAME", "ltx-2.3, ltx-2.5 or a folder [ltx-2.3]", request.model);
  flags.number("--seed", "For every clip [42]", options->seed);
  flags.name("-o,--output", "FILE", "The report to write [qualify.json]", options->output);
  flags.name("--keep", "FOLDER", "Keep each run's clip, profile and server log there", options->keep);
  verb.add_flag("--json", options->json, "Print the report, or the error, as JSON")->disable_flag_override();

  const Flags hardware(verb, "Hardware");
  hardware.device_and_engine(request.device, request.engine);
  hardware.lease_file(options->lease_file);
  add_memory_options(verb, request);

  verb.footer(kQualifyFooter);
  verb.callback([options, &verb] {
    options->engine_given = verb.count("--engine") > 0;
    qualify(*options);
  });
}

}  // namespace kinevox
