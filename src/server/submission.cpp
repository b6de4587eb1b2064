#include "server/submission.h"

#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "hub/hash.h"
#include "jobs/book/service.h"
#include "jobs/reports.h"
#include "jobs/worker_lost.h"
#include "request/book_fields.h"
#include "request/checks.h"
#include "request/cloud.h"
#include "request/image_fields.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"
#include "server/cluster/dispatcher.h"
#include "server/http/failure.h"

namespace kinevox {
namespace {

using OrderedJson = nlohmann::ordered_json;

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
    throw Error(without_paths(error, services, inputs.ids(), inputs.links()));
  }
}

// `plan` is null for speech.
template <class Request>
PreparedJob job_for(const Request& request, std::string_view extension, const Inputs& inputs, const Route& route,
                    const OrderedJson& plan = {}) {
  OrderedJson fields = to_fields(request, [&](const std::filesystem::path& file) { return inputs.id_of(file); });
  if (!inputs.links().empty()) fields[kKept]["links"] = inputs.links();
  if (plan.contains("frames")) {
    for (const char* name : {"width", "height", "frames", "fps"}) fields[kKept]["format"][name] = plan.at(name);
  }
  NewJob job{.kind = fields.at("kind"),
             .request = to_text(fields),
             .extension = std::string(extension),
             .inputs = inputs.ids(),
             .route = to_text(to_json(route))};
  if (const std::string text = fields.value("text", ""); text.size() > kListedTextBytes) {
    fields["text"] = abridge(text);
    job.abridged = to_text(fields);
  }
  return {.job = std::move(job), .plan = to_text(plan)};
}

// What footage, a control video or sound decides is left to it: a request could not state it, and it will not change.
void resolve(VideoRequest& request, const VideoOutline& outline) {
  request.model = outline.model;
  if (kind_of(request) != "video" || request.control) return;
  const VideoFormat& format = outline.planned.format;
  request.size = {format.width, format.height};
  request.resolution.reset();
  request.aspect.reset();
  if (request.audio || is_for_cloud(request)) return;
  request.seconds.reset();
  if (!request.predict_seconds) request.frames = format.frames;
}

PreparedJob prepare_here(const Services& services, BookRequest request, const Inputs& inputs,
                         const std::stop_token& stop) {
  request.speech = services.settings.preference.applied_to(std::move(request.speech));
  BookOutline found = outline(BookService(services.runtime), request, services, inputs, stop);
  request = std::move(found.resolved.request);
  if (found.narrated) request.speech.model = found.speech.model;
  PreparedJob prepared = job_for(request, to_string(request.speech.format), inputs, found.speech.route);
  for (const std::string& note : {found.speech.note, found.resolved.note}) {
    if (!note.empty()) prepared.job.notes.push_back(note);
  }
  return prepared;
}

PreparedJob prepare_here(const Services& services, VideoRequest request, const Inputs& inputs,
                         const std::stop_token& stop) {
  if (!is_for_cloud(request)) request = services.settings.preference.applied_to(std::move(request));
  const VideoOutline found = outline(services.video, request, services, inputs, stop);
  resolve(request, found);
  return job_for(request, "mp4", inputs, found.route, report_of(request, found));
}

PreparedJob prepare_here(const Services& services, TalkRequest request, const Inputs& inputs,
                         const std::stop_token& stop) {
  const Preference& preference = services.settings.preference;
  request.video = preference.applied_to(std::move(request.video));
  if (request.speech) request.speech = preference.applied_to(*std::move(request.speech));
  const TalkOutline found = outline(services.talk, request, services, inputs, stop);
  resolve(request.video, found.video);
  request.video.frames.reset();
  request.video.prompt = found.prompt;
  if (found.speech) request.speech->model = found.speech->model;
  PreparedJob prepared = job_for(request, "mp4", inputs, found.video.route, report_of(request, found));
  if (found.speech && !found.speech->note.empty()) prepared.job.notes = {found.speech->note};
  return prepared;
}

PreparedJob prepare_here(const Services& services, ImageRequest request, const Inputs& inputs,
                         const std::stop_token& stop) {
  request = services.settings.preference.applied_to(std::move(request));
  const ImageOutline found = outline(services.image, request, services, inputs, stop);
  request.model = found.model;
  if (!request.image) {  // A photo keeps its own size, which may be one that a request cannot name.
    request.size = found.planned.size;
    request.aspect.reset();
  }
  return job_for(request, to_string(request.format), inputs, found.route, report_of(request, found));
}

// What this machine has no model or no memory for, a node may have.
template <class Request>
PreparedJob prepare_in_cluster(const Services& services, const Request& request, const Inputs& inputs,
                               const std::stop_token& stop) {
  const std::string asked = job_for(request, "", inputs, {}).job.request;
  PreparedJob prepared;
  try {
    prepared = prepare_here(services, request, inputs, stop);
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error& refusal) {
    prepared = services.dispatcher->ask_nodes(asked, inputs, refusal, stop);
  }
  cluster::Dispatcher::leave_open(prepared.job, asked);
  return prepared;
}

template <class Request>
PreparedJob prepare_anywhere(const Services& services, const Request& request, const Inputs& inputs,
                             const std::stop_token& stop) {
  try {
    return services.dispatcher != nullptr ? prepare_in_cluster(services, request, inputs, stop)
                                          : prepare_here(services, request, inputs, stop);
  } catch (const WorkerLost&) {
    throw;
  } catch (const cluster::BrokerAway&) {
    throw;
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    if (code == ErrorCode::unavailable || code == ErrorCode::out_of_memory || code == ErrorCode::download_failed) {
      throw http::StatusError(422, std::string(to_string(code)), error.details());
    }
    throw;
  }
}

}  // namespace

PreparedJob prepare_job(const Services& services, const BookRequest& request, const Inputs& inputs,
                        const std::stop_token& stop) {
  return prepare_anywhere(services, request, inputs, stop);
}

PreparedJob prepare_job(const Services& services, const VideoRequest& request, const Inputs& inputs,
                        const std::stop_token& stop) {
  return prepare_anywhere(services, request, inputs, stop);
}

PreparedJob prepare_job(const Services& services, const TalkRequest& request, const Inputs& inputs,
                        const std::stop_token& stop) {
  return prepare_anywhere(services, request, inputs, stop);
}

PreparedJob prepare_job(const Services& services, const ImageRequest& request, const Inputs& inputs,
                        const std::stop_token& stop) {
  return prepare_anywhere(services, request, inputs, stop);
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
  while (end > 0 && continues_character(text[end])) --end;
  return text.substr(0, end) + "…";
}

OrderedJson to_json(const Route& route) {
  OrderedJson json = {{"engine", route.engine},
                      {"version", route.version},
                      {"device", route.engine == kCloud ? kCloud : to_string(route.device)},
                      {"reason", route.reason},
                      {"fallback", route.fallback}};
  if (!route.quality_warning.empty()) json["quality_warning"] = route.quality_warning;
  return json;
}

std::string to_text(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace kinevox
