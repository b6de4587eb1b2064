#include "cli/visual/run.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/wording.h"
#include "cli/client/visual.h"
#include "cli/visual/here.h"
#include "cli/visual/report.h"
#include "request/checks.h"
#include "request/reports.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

void check_clip_name(const fs::path& output) {
  const std::string extension = lower_case(output.extension().string());
  if (output == "/dev/null" || extension == ".mp4" || extension == ".m4v") return;
  throw refusal("output", fmt::format("Clips are MP4 files, and '{}' is not the name of one.", output.string()),
                "End the name with .mp4.");
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return a == b || fs::equivalent(a, b, absent) ||
         (!fs::exists(a, absent) && fs::weakly_canonical(fs::absolute(a, absent), absent) ==
                                        fs::weakly_canonical(fs::absolute(b, absent), absent));
}

// A default name needs none of this, since it never replaces a file.
void check_outputs(const VisualRequest& request, const RunOptions& options) {
  const std::optional<fs::path> embeddings = saved_embeddings(request);
  if (options.dry_run && embeddings) {
    throw refusal("save_embeddings", "A dry run makes no embeddings.", "Leave out one of the two options.");
  }
  if (options.output && clip_in(request) != nullptr) check_clip_name(*options.output);
  std::vector<fs::path> taken;
  for (const InputFile& input : inputs_of(request)) taken.push_back(input.path);
  if (options.text_file) taken.push_back(*options.text_file);
  for (const auto& [field, output] : {std::pair{"output", options.output}, {"save_embeddings", embeddings}}) {
    if (!output) continue;
    if (std::ranges::any_of(taken, [&path = *output](const fs::path& other) { return is_same_file(path, other); })) {
      throw refusal(field, fmt::format("'{}' is named for something else too, which would be lost.", output->string()),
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

void dry_run(const VisualRequest& request, const Venue& venue, bool json) {
  Json report = plan_on_server(venue, request);
  if (report.is_null()) report = plan_here(venue, request);

  if (const VideoRequest* clip = clip_in(request); clip != nullptr && clip->predict_seconds) {
    print_note("The model will choose the length. This is the longest that it may.");
  }
  if (report.value("estimated", false)) print_note("The length is an estimate, since the speech is yet to be made.");
  if (report.contains("quality_warning")) print_warning(report.at("quality_warning"));
  json ? print_json(report) : print_result(describe_dry_run(report));
}

void make(const VisualRequest& request, const Venue& venue, const RunOptions& options, const std::string& name) {
  const Stopwatch clock;
  OutputFile file(name, options.output ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);

  StatusLine line;
  Json report = make_on_server(venue, request, file, name, line);
  if (report.is_null()) report = make_here(venue, request, file, name, line);
  report["timings"]["total"] = to_millisecond(clock.seconds());

  print_note(describe_result(report));
  options.json ? print_json(report) : print_result(report.at("output").get<std::string>());
}

}  // namespace

void run_visual(const VisualRequest& request, const RunOptions& options, const std::string& default_name) {
  check_outputs(request, options);
  const Venue venue(options.venue);
  if (options.dry_run) return dry_run(request, venue, options.json);
  make(request, venue, options, options.output.value_or(default_name));
}

}  // namespace kinevox
