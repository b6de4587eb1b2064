#include "jobs/reports.h"

#include <nlohmann/json.hpp>

#include "request/reports.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

Json plan_of(const auto& request, const auto& outline) {
  Json report = report_of(request, outline.route, outline.model, outline.planned);
  report["on_disk"] = outline.on_disk;
  return report;
}

}  // namespace

Json report_of(const VideoRequest& request, const VideoOutline& outline) { return plan_of(request, outline); }

Json report_of(const ImageRequest& request, const ImageOutline& outline) { return plan_of(request, outline); }

Json report_of(const TalkRequest& request, const TalkOutline& outline) {
  Json report = plan_of(request.video, outline.video);
  report.update({{"prompt", outline.prompt},
                 {"speech_model", outline.speech ? Json(outline.speech->model) : Json()},
                 {"estimated", outline.speech.has_value()}});
  return report;
}

Json report_of(const TalkRequest& request, const Route& route, const TalkResult& result, double total) {
  Json report = report_of(request.video, route, result.video, total);
  if (const auto& speech = result.speech) {
    report["speech"] = report_of(request.speech.value(), *speech, speech->timings.load + speech->timings.synthesis);
  }
  return report;
}

}  // namespace kinevox
