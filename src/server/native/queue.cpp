// The queue as a whole: following it, reordering it, and a look at what is being made.
#include <chrono>
#include <thread>

#include "server/native/job_json.h"
#include "server/native/routes.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::kJson;
using http::Request;
using http::Response;

constexpr double kWaitSeconds = 60;
constexpr std::chrono::milliseconds kBetweenRounds(100);  // Progress comes far faster than anybody reads it.

constexpr const char* kMove = R"({"type": "object", "additionalProperties": false, "properties": {
  "before": {"type": ["string", "null"], "description": "A queued job of the same lane. Without one, it goes last."}}})";

http::Event event_for(const std::string& id, const Queue& queue) {
  try {
    return {.data = to_text(job_json(queue.get(id), Shown::abridged)), .name = "job"};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return {.data = to_text({{"id", id}}), .name = "deleted"};
  }
}

// It ends if the client has fallen too far behind, or the key that let it in has changed. One that rejoins starts
// afresh.
void follow(const Services& services, const std::stop_token& stop, http::EventStream& stream) {
  const Queue& queue = services.queue;
  const std::string key = services.settings.http.key();
  std::optional<Changes> changes = queue.watch();
  for (bool ready = false; changes && !stop.stop_requested();
       changes = queue.changes(changes->cursor, kWaitSeconds, stop)) {
    if (services.settings.http.key() != key) return;
    for (const std::string& id : changes->ids) stream.send(event_for(id, queue));
    if (!std::exchange(ready, true)) stream.send({.data = "{}", .name = "ready"});
    std::this_thread::sleep_for(kBetweenRounds);
  }
}

Response move_job(const Request& request, Queue& queue) {
  Fields fields(request.json());
  const std::optional<std::string> before = fields.word("before");
  fields.finish();
  return Response::json(job_json(queue.unabridged(queue.move(request.parameter("id"), before))));
}

Response preview_of(const Job& job) {
  if (job.preview) return Response::text(*job.preview, "image/jpeg").with_header("Cache-Control", "no-store");
  throw Error({.code = ErrorCode::not_found,
               .cause = "The job has no preview now.",
               .remedy = "Ask while its progress names one. Once it has succeeded, use /v1/media."});
}

}  // namespace

void add_queue_routes(http::Routes& routes, const Services& services) {
  Queue& queue = services.queue;
  const http::Parameter id{"id", http::In::path, "The job's id."};

  routes.add(
      {.method = "GET",
       .path = "/v1/events",
       .id = "watchJobs",
       .summary = "Follow every job",
       .description = "An event `job` for each unfinished job, as a list shows it, and then `ready`. After that, "
                      "`job` whenever one changes, and `deleted` with its id. It ends if the API key changes.",
       .responses = {{200, "Server-sent events.", {{http::kEventStream}}}}},
      [&services](const Request& request) {
        return Response::events([&](http::EventStream& stream) { follow(services, request.stop(), stream); });
      });

  routes.add({.method = "POST",
              .path = "/v1/jobs/{id}/move",
              .id = "moveJob",
              .summary = "Change a queued job's place",
              .parameters = {id},
              .body = {{kJson, kMove}},
              .responses = {{200, "The job.", {{kJson, "Job"}}},
                            {404, "There is no such job."},
                            {409, "It or the other is not queued, or they are in different lanes."}}},
             [&queue](const Request& request) { return move_job(request, queue); });

  routes.add({.method = "GET",
              .path = "/v1/jobs/{id}/preview",
              .id = "getJobPreview",
              .summary = "Give a picture of the clip that a job is making",
              .parameters = {id},
              .responses = {{200, "As the first stage left it.", {{"image/jpeg"}}}, {404, "There is none now."}}},
             [&queue](const Request& request) { return preview_of(queue.get(request.parameter("id"))); });
}

}  // namespace kinevox::native
