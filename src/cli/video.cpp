#include "cli/video.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/output_file.h"
#include "cli/client/video.h"
#include "cli/local_run.h"
#include "cli/video_options.h"
#include "cli/video_report.h"
#include "hub/wording.h"
#include "request/checks.h"
#include "request/reports.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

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

VideoRequest with_names_here(const Venue& venue, VideoRequest request) {
  request.model = venue.name_here(request.model);
  return request;
}

Json plan_here(const Venue& venue, const VideoRequest& request) {
  Runtime runtime = venue.runtime();
  const VideoOutline outline = VideoService(runtime).outline(with_names_here(venue, request));
  Json report = report_of(request, outline.route, outline.model, outline.planned);
  report["on_disk"] = outline.on_disk;
  return report;
}

Json make_here(const Venue& venue, const VideoRequest& request, OutputFile& file, const std::string& name,
               StatusLine& line) {
  VideoStatus status(line);
  Route route;
  const auto planned = [&](const VideoOutline& outline) {
    route = outline.route;
    print_note(describe(outline.planned.plan));
  };
  const VideoEvents events{.progress = [&](const VideoProgress& now) { status.show(now); }, .warning = print_warning};
  Runtime runtime = venue.runtime();
  const VideoResult result = VideoService(runtime).make(with_names_here(venue, request), file.descriptor(), name,
                                                        {planned, events}, local_run(line));
  Json report = {{"output", file.commit().string()}};
  report.update(report_of(request, route, result, /*total=*/0));
  return report;
}

std::string text_at(const Json& report, const char* key) { return report.at(key); }

void dry_run(const VideoOptions& options, const Venue& venue) {
  Json report = plan_on_server(venue, options.request);
  if (report.is_null()) report = plan_here(venue, options.request);

  if (options.request.predict_seconds) print_note("The model will choose the length. This is the longest that it may.");
  if (report.contains("quality_warning")) print_warning(text_at(report, "quality_warning"));
  if (options.json) return print_json(report);
  const auto [format, plan] = planned_in(report);
  print_result(fmt::format("{}, seed {}, by {}{} on the engine {}.\n{}\n{}", describe(format), options.request.seed,
                           text_at(report, "model"), report.at("on_disk") == true ? "" : " (not yet on disk)",
                           text_at(report, "engine"), report.value("route_reason", ""), describe(plan)));
}

void make(const VideoOptions& options, const Venue& venue) {
  const Stopwatch clock;
  const std::string name = options.output.value_or("video.mp4");
  OutputFile file(name, options.output ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);

  StatusLine line;
  Json report = make_on_server(venue, options.request, file, name, line);
  if (report.is_null()) report = make_here(venue, options.request, file, name, line);
  report["timings"]["total"] = to_millisecond(clock.seconds());

  print_note(fmt::format("Made {} in {} ({} on {} with {}, seed {}).", describe(planned_in(report).format),
                         format_seconds(clock.seconds()), text_at(report, "model"), text_at(report, "device"),
                         text_at(report, "engine"), options.request.seed));
  options.json ? print_json(report) : print_result(text_at(report, "output"));
}

void video(const VideoOptions& options) {
  check_outputs(options);
  const Venue venue(options.venue);
  options.dry_run ? dry_run(options, venue) : make(options, venue);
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
