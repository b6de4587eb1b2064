#include "cli/video.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/output_file.h"
#include "cli/local_run.h"
#include "cli/video_options.h"
#include "cli/video_report.h"
#include "hub/wording.h"
#include "request/checks.h"
#include "request/reports.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples = R"(Examples:
  kinevox video "a fox crossing a frozen lake" -o fox.mp4
  kinevox video "she turns and smiles" --image portrait.jpg --resolution 720p
  kinevox video "day turns to night" --image day.jpg --image night.jpg@last
  kinevox video "rain on a window" --aspect 9:16 --seconds 8 --dry-run)";

void check_outputs(const VideoOptions& options) {
  const VideoRequest& request = options.request;
  if (options.dry_run && request.save_embeddings) {
    throw refusal("save_embeddings", "A dry run makes no embeddings.", "Leave out one of the two options.");
  }
  if (options.output && *options.output != "/dev/null") {
    if (const std::string extension = lower_case(options.output->extension().string());
        extension != ".mp4" && extension != ".m4v") {
      throw refusal("output",
                    fmt::format("Clips are MP4 files, and '{}' is not the name of one.", options.output->string()),
                    "End the name with .mp4.");
    }
  }
  std::vector<fs::path> taken = {request.embeddings.value_or("")};
  for (const ConditioningImage& image : request.images) taken.push_back(image.path);
  for (const auto& [field, output] :
       {std::pair{"output", options.output}, {"save_embeddings", request.save_embeddings}}) {
    if (!output) continue;
    const auto is_output = [&, &path = *output](const fs::path& other) {
      std::error_code absent;
      return other == path || fs::equivalent(other, path, absent);
    };
    if (std::ranges::any_of(taken, is_output)) {
      throw refusal(field, fmt::format("'{}' is named for something else too.", output->string()),
                    "Choose another name.");
    }
    taken.push_back(*output);
    try {
      if (std::error_code absent; !fs::is_fifo(*output, absent)) const OutputFile trial(*output);
    } catch (const Error& error) {
      throw blame(field, error);
    }
  }
}

void dry_run(const VideoOptions& options, const VideoService& service) {
  const VideoOutline outline = service.outline(options.request);
  if (options.request.predict_seconds) print_note("The model will choose the length. This is the longest that it may.");
  if (options.json) {
    nlohmann::ordered_json report = report_of(options.request, outline.route.engine, outline.model, outline.planned);
    report["on_disk"] = outline.on_disk;
    print_json(report);
    return;
  }
  print_result(fmt::format("{}, seed {}, by {}{} on the engine {}.\n{}", describe(outline.planned.format),
                           options.request.seed, outline.model, outline.on_disk ? "" : " (not yet on disk)",
                           outline.route.engine, describe(outline.planned.plan)));
}

void make(const VideoOptions& options, const VideoService& service) {
  const Stopwatch clock;
  const fs::path name = options.output.value_or("video.mp4");
  OutputFile file(name, options.output ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);

  StatusLine line;
  VideoStatus status(line);
  std::string engine;
  const auto planned = [&](const VideoOutline& outline) {
    engine = outline.route.engine;
    print_note(describe(outline.planned.plan));
  };
  const VideoEvents events{.progress = [&](const VideoProgress& now) { status.show(now); }, .warning = print_warning};
  const VideoResult result =
      service.make(options.request, file.descriptor(), name.string(), {planned, events}, local_run(line));
  const std::string path = file.commit().string();
  print_note(fmt::format("Made {} in {} ({} on {}, seed {}).", describe(result.format), format_seconds(clock.seconds()),
                         result.model, to_string(result.plan.device), options.request.seed));
  if (!options.json) return print_result(path);

  nlohmann::ordered_json report = {{"output", path}};
  report.update(report_of(options.request, engine, result, clock.seconds()));
  print_json(report);
}

void video(const VideoOptions& options) {
  check_outputs(options);
  Runtime runtime = local_runtime(options.lease_file);
  const VideoService service(runtime);
  options.dry_run ? dry_run(options, service) : make(options, service);
}

}  // namespace

void add_video(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("video", "Make a clip with sound from a prompt or a photo");
  const auto options = std::make_shared<VideoOptions>();
  add_video_options(verb, *options);
  verb.footer(kExamples);
  verb.callback([options] { video(*options); });
}

}  // namespace kinevox
