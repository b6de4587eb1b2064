#include "server/videos/video_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jobs/job_table.h"
#include "request/reports.h"
#include "server/http/failure.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::videos {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kVideo = R"({
  "id": {"type": "string", "description": "Also its job's."},
  "object": {"const": "video"},
  "model": {"type": "string"},
  "status": {"enum": ["queued", "in_progress", "completed", "failed"]},
  "progress": {"type": "integer", "minimum": 0, "maximum": 100},
  "prompt": {"type": "string"},
  "size": {"type": "string", "description": "The true one."},
  "seconds": {"type": "string", "description": "From the first frame to the last, or auto until the model chooses."},
  "seed": {"type": ["integer", "null"]},
  "created_at": {"type": "integer"},
  "completed_at": {"type": ["integer", "null"]},
  "expires_at": {"type": ["integer", "null"], "description": "Null unless the server has a retention."},
  "remixed_from_video_id": {"type": ["string", "null"], "description": "The source of a retake, if that is a job."},
  "error": {"anyOf": [{"$ref": "#/components/schemas/Error/properties/error"}, {"type": "null"}]}})";

// In the order of JobStatus. A client would stop polling at a word that it does not know.
constexpr std::array kStatuses = {"queued", "in_progress", "completed", "failed", "failed"};

// Empty for what a damaged row may hold.
Json stored(const std::string& text) {
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return value.is_object() ? value : Json::object();
}

// The truest that is known: the result's, else the plan's.
Json format_of(const Json& request, const Json& result) {
  return result.contains("frames") ? result : request.value(Json::json_pointer() / kKept / "format", Json::object());
}

std::string size_of(const Json& request, const Json& format) {
  if (!format.contains("width")) return request.value("size", "");
  return fmt::format("{}x{}", format.value("width", 0), format.value("height", 0));
}

std::string seconds_of(const Job& job, const Json& request, const Json& format) {
  const bool open = job.status != JobStatus::succeeded && request.value("seconds", Json()) == "auto";
  if (open || !format.contains("frames")) return "auto";
  // A plain clip has one frame more than its seconds, which puts it on the model's grid.
  const bool is_plain = job.kind == "video" && !request.contains("audio") && !request.contains("control");
  const int extra = is_plain && format.value("frames", 1) % 8 == 1 ? 1 : 0;
  return fmt::format("{:g}", to_millisecond((format.value("frames", 1) - extra) / format.value("fps", 1.0)));
}

Json remixed_from(const Job& job, const Json& request) {
  const std::string clip = request.value("clip", "");
  return job.kind == "retake" && clip.starts_with(kJobPrefix) ? Json(clip) : Json();
}

Json error_of(const Job& job) {
  if (job.status == JobStatus::cancelled) {
    return http::failure_json(Error({.code = ErrorCode::cancelled, .cause = "The job was cancelled."}));
  }
  return job.error ? http::failure_json(Error(*job.error)) : Json();
}

}  // namespace

Json video_json(const Job& job, const Services& services) {
  const Json request = stored(job.request);
  const Json format = format_of(request, stored(job.result));
  const auto whole = [](double number) { return Json(static_cast<std::int64_t>(number)); };
  const std::optional<double> days = services.settings.queue.retention_days;
  const double done = job.status == JobStatus::succeeded ? 1 : std::min(job.progress.fraction.value_or(0), 0.99);
  return {{"id", job.id},
          {"object", "video"},
          {"model", request.value("model", "")},
          {"status", kStatuses.at(static_cast<std::size_t>(job.status))},
          {"progress", whole(100 * done)},
          {"prompt", request.value("prompt", "")},
          {"size", size_of(request, format)},
          {"seconds", seconds_of(job, request, format)},
          {"seed", request.value("seed", Json())},
          {"created_at", whole(job.created_at)},
          {"completed_at", job.finished_at ? whole(*job.finished_at) : Json()},
          {"expires_at", job.finished_at && days ? whole(*job.finished_at + *days * 86'400) : Json()},
          {"remixed_from_video_id", remixed_from(job, request)},
          {"error", error_of(job)}};
}

std::string video_schema() { return record_schema(kVideo); }

}  // namespace kinevox::videos
