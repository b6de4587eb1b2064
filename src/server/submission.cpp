#include "server/submission.h"

#include <nlohmann/json.hpp>

#include "hub/hash.h"
#include "jobs/worker_lost.h"
#include "request/checks.h"
#include "request/reports.h"
#include "request/speech_fields.h"
#include "request/video_fields.h"
#include "server/http/failure.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

template <class Service, class Request>
auto outline(const Service& service, const Request& request, const Services& services, const Inputs& inputs,
             const std::stop_token& stop) {
  try {
    try {
      return service.outline(request, stop);
    } catch (const WorkerLost&) {  // It may have died of another request, or of a cancel.
      return service.outline(request, stop);
    }
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error& error) {
    const Error::Details details = without_paths(error, services, inputs.ids());
    const ErrorCode code = error.code();
    if (code == ErrorCode::unavailable || code == ErrorCode::out_of_memory || code == ErrorCode::download_failed) {
      throw http::StatusError(422, std::string(to_string(code)), details);
    }
    throw Error(details);
  }
}

template <class Request>
NewJob job_for(std::string kind, const Request& request, const Inputs& inputs, const Route& route) {
  const Json fields = to_fields(request, [&](const std::filesystem::path& file) { return inputs.id_of(file); });
  return {
      .kind = std::move(kind), .request = to_text(fields), .inputs = inputs.ids(), .route = to_text(to_json(route))};
}

}  // namespace

PreparedJob prepare_job(const Services& services, SpeechRequest request, const Inputs& inputs,
                        const std::stop_token& stop) {
  request = services.settings.preference.applied_to(std::move(request));
  const SpeechOutline found = outline(services.speech, request, services, inputs, stop);
  request.model = found.model;
  NewJob job = job_for("speech", request, inputs, found.route);
  job.extension = to_string(request.format);
  if (!found.note.empty()) job.notes = {found.note};
  if (request.text.size() > kListedTextBytes) {
    request.text = abridge(request.text);
    job.abridged = job_for("speech", request, inputs, found.route).request;
  }
  return {.job = std::move(job)};
}

PreparedJob prepare_job(const Services& services, VideoRequest request, const Inputs& inputs,
                        const std::stop_token& stop) {
  request = services.settings.preference.applied_to(std::move(request));
  const VideoOutline found = outline(services.video, request, services, inputs, stop);
  const VideoFormat& format = found.planned.format;
  request.model = found.model;
  request.size = {format.width, format.height};
  request.resolution.reset();
  request.aspect.reset();
  request.seconds.reset();
  if (!request.predict_seconds) request.frames = format.frames;
  NewJob job = job_for("video", request, inputs, found.route);
  job.extension = "mp4";
  Json plan = report_of(request, found.route, found.model, found.planned);
  plan["on_disk"] = found.on_disk;
  return {.job = std::move(job), .plan = to_text(plan)};
}

std::optional<Idempotency> idempotency_of(const http::Request& request, const nlohmann::json& body) {
  const std::optional<std::string> key = request.header("Idempotency-Key");
  if (!key) return std::nullopt;
  if (key->empty() || key->size() > kMaxIdempotencyKeyBytes) {
    throw refusal("Idempotency-Key",
                  fmt::format("The Idempotency-Key is empty, or longer than {} bytes.", kMaxIdempotencyKeyBytes),
                  "Use a fresh UUID for each job.");
  }
  // A key may hold any bytes. The body's keys are written sorted, so their order makes no difference.
  return Idempotency{.key = sha256(*key), .digest = sha256(body.dump())};
}

std::string abridge(const std::string& text) {
  if (text.size() <= kListedTextBytes) return text;
  std::size_t end = kListedTextBytes;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return text.substr(0, end) + "…";
}

Json to_json(const Route& route) {
  Json json = {{"engine", route.engine},
               {"version", route.version},
               {"device", to_string(route.device)},
               {"reason", route.reason},
               {"fallback", route.fallback}};
  if (!route.quality_warning.empty()) json["quality_warning"] = route.quality_warning;
  return json;
}

std::string to_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace kinevox
