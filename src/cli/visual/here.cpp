#include "cli/visual/here.h"

#include <nlohmann/json.hpp>

#include "cli/local_run.h"
#include "cli/visual/report.h"
#include "jobs/reports.h"
#include "request/cloud.h"
#include "request/reports.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

void use_names_here(const Venue& venue, auto& request) { request.model = venue.name_here(request.model); }

void use_names_here(const Venue& venue, VideoRequest& request) {
  if (!is_for_cloud(request)) request.model = venue.name_here(request.model);
}

void use_names_here(const Venue& venue, TalkRequest& request) {
  use_names_here(venue, request.video);
  if (request.speech) request.speech = venue.with_names_here(*request.speech);
}

VideoService service_for(const VideoRequest& /*request*/, Runtime& runtime) { return VideoService(runtime); }
TalkService service_for(const TalkRequest& /*request*/, Runtime& runtime) { return TalkService(runtime); }
ImageService service_for(const ImageRequest& /*request*/, Runtime& runtime) { return ImageService(runtime); }

// Shows a job's plan and progress, and remembers its route.
class Display {
 public:
  explicit Display(StatusLine& line) : line_(line), status_(line) {}

  const Route& route() const { return route_; }

  VideoJobEvents events_for(const VideoRequest& request) {
    return {[&](const VideoOutline& outline) { planned(outline.route, report_of(request, outline)); }, progress()};
  }

  ImageJobEvents events_for(const ImageRequest& request) {
    return {[&](const ImageOutline& outline) { planned(outline.route, report_of(request, outline)); }, progress()};
  }

  // The plan that is shown comes before the speech, as a server's does.
  TalkEvents events_for(const TalkRequest& request) {
    return {.planned = [&](const TalkOutline& outline) { planned(outline.video.route, report_of(request, outline)); },
            .speaking =
                [this](const SpeechProgress& now) {
                  line_.show(fmt::format("Speaking: {} so far", format_seconds(now.duration)));
                },
            .clip = {[this](const VideoOutline& outline) { route_ = outline.route; }, progress()}};
  }

 private:
  void planned(const Route& route, const Json& report) {
    route_ = route;
    print_note(describe_plan(report));
  }

  VideoEvents progress() {
    return {.progress = [this](const VideoProgress& now) { status_.show(now); }, .warning = print_warning};
  }

  StatusLine& line_;
  VideoStatus status_;
  Route route_;
};

}  // namespace

Json plan_here(const Venue& venue, VisualRequest request) {
  Runtime runtime = venue.runtime();
  const auto plan = [&](auto& typed) {
    use_names_here(venue, typed);
    return report_of(typed, service_for(typed, runtime).outline(typed));
  };
  return std::visit(plan, request);
}

Json make_here(const Venue& venue, VisualRequest request, OutputFile& file, const std::string& name, StatusLine& line) {
  Display display(line);
  Runtime runtime = venue.runtime();
  const auto make = [&](auto& typed) {
    use_names_here(venue, typed);
    std::optional<std::filesystem::path> saved;
    auto events = display.events_for(typed);
    if constexpr (std::is_same_v<decltype(events), VideoJobEvents>) events.delivered = [&] { saved = file.commit(); };
    const auto result = service_for(typed, runtime).make(typed, file.descriptor(), name, events, local_run(line));
    Json report = {{"output", (saved ? *saved : file.commit()).string()}};
    report.update(report_of(typed, display.route(), result, /*total=*/0));
    return report;
  };
  return std::visit(make, request);
}

}  // namespace kinevox
