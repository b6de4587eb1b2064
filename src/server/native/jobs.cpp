#include <fmt/ranges.h>

#include <algorithm>

#include "request/checks.h"
#include "server/http/failure.h"
#include "server/native/job_creation.h"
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

Response show_job(Job job, const Queue& queue) { return Response::json(job_json(queue.unabridged(std::move(job)))); }

// The members of a list such as a,b.
std::vector<std::string> comma_list(Fields& fields, const char* name) {
  const std::optional<std::string> list = fields.word(name);
  std::vector<std::string> members;
  for (std::size_t from = 0; list && from <= list->size(); from += members.back().size() + 1) {
    members.push_back(list->substr(from, list->find(',', from) - from));
  }
  return members;
}

Response list_jobs(const Request& request, const Queue& queue) {
  Fields fields = fields_of(request.query());
  JobQuery query{
      .page = read_page(fields, {}), .kinds = comma_list(fields, "kind"), .words = fields.word("q").value_or("")};
  for (const std::string& kind : query.kinds) {
    if (kind == "pull" || std::ranges::count(kRequestKinds, kind) > 0) continue;
    throw refusal("kind", fmt::format("There is no kind of job called '{}'.", kind),
                  fmt::format("Use {} or pull.", fmt::join(kRequestKinds, ", ")));
  }
  for (const std::string& name : comma_list(fields, "status")) {
    const std::optional<JobStatus> status = parse_job_status(name);
    if (!status) {
      throw refusal("status", fmt::format("There is no status called '{}'.", name),
                    "Use queued, running, succeeded, failed or cancelled.");
    }
    query.statuses.push_back(*status);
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
  add_request_schemas(routes);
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
  filters.push_back({"status", In::query, "Only the jobs in one of these states, as in queued,running."});
  filters.push_back({"kind", In::query, "Only the jobs of one of these kinds, as in video,retake."});
  filters.push_back({"q", In::query, "Only the jobs whose prompt or text has all of these words, in any case."});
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

  routes.add(
      {.method = "GET",
       .path = "/v1/jobs/{id}/content",
       .id = "getJobContent",
       .summary = "Download a job's clip, image or speech",
       .parameters = {id,
                      {"name", In::query, "What a browser saves it as, without the extension. By default, the id."},
                      {"Range", In::header, "One range of bytes."}},
       .responses = {{200, "The file.", {{"video/mp4"}, {"image/*"}, {"audio/*"}}},
                     {206, "A part of it.", {{"video/mp4"}, {"image/*"}, {"audio/*"}}},
                     absent,
                     {409, "The job has not succeeded."}}},
      [&queue](const Request& request) {
        return content_of(queue.get(request.parameter("id")), request.query("name").value_or(""));
      });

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
