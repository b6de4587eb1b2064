#include "request/checks.h"
#include "request/speech_fields.h"
#include "request/video_fields.h"
#include "server/http/failure.h"
#include "server/native/job_json.h"
#include "server/native/routes.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::In;
using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr double kPositionSeconds = 2;  // A job's place in the queue changes with no new version, and is looked up.

Response create_job(const Request& request, const Services& services) {
  nlohmann::json body = request.json();
  const std::optional<Idempotency> idempotency = idempotency_of(request, body);
  if (auto known = idempotency ? services.queue.replay(*idempotency) : std::nullopt) {
    return accepted({.job = *std::move(known), .replayed = true});
  }

  Fields fields(std::move(body));
  const std::optional<std::string> kind = fields.word("kind");
  const bool dry_run = fields.get<bool>("dry_run").value_or(false);
  const bool previewed = kind == "speech" && fields.get<bool>("preview").value_or(false);
  Inputs inputs(services.uploads);
  PreparedJob prepared;
  Json preview;
  if (kind == "speech") {
    const SpeechRequest speech = read_speech_request(fields, inputs.finder());
    fields.finish();
    if (!dry_run && !previewed) services.queue.check_room();
    prepared = prepare_job(services, speech, inputs, request.stop());
    if (previewed) {
      const SpeechPreview shown = services.speech.preview(speech, request.stop());
      preview = {{"text", shown.text}, {"pieces", shown.pieces}};
    }
  } else if (kind == "video") {
    const VideoRequest video = read_video_request(fields, inputs.finder());
    fields.finish();
    if (!dry_run) services.queue.check_room();
    prepared = prepare_job(services, video, inputs, request.stop());
  } else {
    throw refusal("kind", kind ? fmt::format("There is no kind of job called '{}'.", *kind) : "The job has no kind.",
                  "Use speech or video.");
  }

  if (dry_run || previewed) {
    return Response::json(Json{{"object", "job.dry_run"},
                               {"request", Json::parse(prepared.job.request)},
                               {"route", Json::parse(prepared.job.route)},
                               {"notes", prepared.job.notes},
                               {"plan", Json::parse(prepared.plan)},
                               {"preview", std::move(preview)}});
  }
  prepared.job.idempotency = idempotency;
  return accepted(services.queue.submit(prepared.job));
}

Response show_job(Job job, const Queue& queue) { return Response::json(job_json(queue.unabridged(std::move(job)))); }

Response list_jobs(const Request& request, const Queue& queue) {
  Fields fields = fields_of(request.query());
  JobQuery query{.page = read_page(fields, {}), .kind = fields.word("kind")};
  if (query.kind && query.kind != "speech" && query.kind != "video" && query.kind != "pull") {
    throw refusal("kind", fmt::format("There is no kind of job called '{}'.", *query.kind),
                  "Use speech, video or pull.");
  }
  if (const auto status = fields.word("status")) {
    query.status = parse_job_status(*status);
    if (!query.status) {
      throw refusal("status", fmt::format("There is no status called '{}'.", *status),
                    "Use queued, running, succeeded, failed or cancelled.");
    }
  }
  return Response::json(page_json(queue.list(query), [](const Job& job) { return job_json(job, Shown::abridged); }));
}

// Each event is the whole state, so a client that rejoins has missed nothing that still matters.
Response watch_job(const Request& request, const Queue& queue) {
  Job first = queue.get(request.parameter("id"));
  // A browser reconnects whenever a stream ends, until it is told this.
  if (has_ended(first.status) && request.header("Last-Event-ID") == std::to_string(first.version)) {
    return Response::empty();
  }
  return Response::events([&request, &queue, job = std::move(first)](http::EventStream& stream) mutable {
    for (std::string last;;) {
      std::string state = to_text(job_json(job, Shown::state_only));
      if (state != last) stream.send({.data = state, .id = std::to_string(job.version)});
      if (has_ended(job.status)) return;
      last = std::move(state);
      try {
        job = queue.wait(job.id, job.version, kPositionSeconds, request.stop());
      } catch (const Error& error) {  // It has been deleted.
        return stream.send({.data = to_text({{"error", http::failure_json(error)}}), .name = "error"});
      }
      if (request.stop().stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "Stopped."});
    }
  });
}

Response delete_job(const Request& request, Queue& queue) {
  queue.remove(request.parameter("id"));
  return Response::json(Json{{"id", request.parameter("id")}, {"object", "job"}, {"deleted", true}});
}

}  // namespace

void add_job_routes(http::Routes& routes, const Services& services) {
  add_job_schemas(routes);
  Queue& queue = services.queue;
  const http::Parameter id{"id", In::path, "The job's id."};
  const http::Answer absent{404, "There is no such job."};

  routes.add({.method = "POST",
              .path = "/v1/jobs",
              .id = "createJob",
              .summary = "Check a request and queue it",
              .parameters = {idempotency_parameter()},
              .body = {{kJson, "JobRequest"}},
              .max_body_bytes = http::kMaxTextBodyBytes,
              .responses = {{202, "The job, which is on the disk.", {{kJson, "Job"}}},
                            {200, "A dry run, or the job that this Idempotency-Key made.", {{kJson, "JobOrDryRun"}}},
                            {400, "A field is wrong. `param` names it."},
                            {404, "The server has no such model."},
                            {409, "The Idempotency-Key came before with another body."},
                            {422, "This machine cannot do it, for want of memory, a device or a download."},
                            {429, "The queue is full. Retry-After says when to try again."}}},
             [&services](const Request& request) { return create_job(request, services); });

  std::vector<http::Parameter> filters = page_parameters({});
  filters.push_back({"status", In::query, "Only the jobs in this state.", "JobStatus"});
  filters.push_back({"kind", In::query, "Only the jobs of this kind.", R"({"enum": ["speech", "video", "pull"]})"});
  routes.add({.method = "GET",
              .path = "/v1/jobs",
              .id = "listJobs",
              .summary = "List jobs",
              .parameters = std::move(filters),
              .responses = {{200, "A page. Each request's text or prompt is cut short.", {{kJson, "JobList"}}}}},
             [&queue](const Request& request) { return list_jobs(request, queue); });

  routes.add({.method = "GET",
              .path = "/v1/jobs/{id}",
              .id = "getJob",
              .summary = "Show a job",
              .parameters = {id},
              .responses = {{200, "The job.", {{kJson, "Job"}}}, absent}},
             [&queue](const Request& request) { return show_job(queue.get(request.parameter("id")), queue); });

  routes.add({.method = "GET",
              .path = "/v1/jobs/{id}/events",
              .id = "watchJob",
              .summary = "Follow a job until it ends",
              .description = "Each event is the job without its request. The first is its state now.",
              .parameters = {id, {"Last-Event-ID", In::header, "The id of the last event that was received."}},
              .responses = {{200, "Server-sent events.", {{http::kEventStream}}},
                            {204, "The job has ended, and Last-Event-ID is its last event's."},
                            absent}},
             [&queue](const Request& request) { return watch_job(request, queue); });

  routes.add({.method = "GET",
              .path = "/v1/jobs/{id}/content",
              .id = "getJobContent",
              .summary = "Download a job's clip or speech",
              .parameters = {id, {"Range", In::header, "One range of bytes."}},
              .responses = {{200, "The file.", {{"video/mp4"}, {"audio/*"}}},
                            {206, "A part of it.", {{"video/mp4"}, {"audio/*"}}},
                            absent,
                            {409, "The job has not succeeded."}}},
             [&queue](const Request& request) { return content_of(queue.get(request.parameter("id"))); });

  routes.add({.method = "POST",
              .path = "/v1/jobs/{id}/cancel",
              .id = "cancelJob",
              .summary = "Cancel a job",
              .parameters = {id},
              .responses = {{200, "The job. One that had ended is unchanged.", {{kJson, "Job"}}}, absent}},
             [&queue](const Request& request) { return show_job(queue.cancel(request.parameter("id")), queue); });

  routes.add({.method = "DELETE",
              .path = "/v1/jobs/{id}",
              .id = "deleteJob",
              .summary = "Delete a job and its file, cancelling it first if need be",
              .parameters = {id},
              .responses = {{200, "It is gone.", {{kJson, "Deletion"}}}, absent}},
             [&queue](const Request& request) { return delete_job(request, queue); });
}

}  // namespace kinevox::native
