#include "server/videos/routes.h"

#include <array>

#include "base/wording.h"
#include "request/checks.h"
#include "request/reports.h"
#include "request/video_words.h"
#include "server/http/failure.h"
#include "server/inputs.h"
#include "server/native/job_json.h"
#include "server/videos/creation.h"
#include "server/wire.h"

namespace kinevox::videos {
namespace {

using http::In;
using http::kJson;
using http::Request;
using http::Response;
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
  "remixed_from_video_id": {"type": "null"},
  "error": {"anyOf": [{"$ref": "#/components/schemas/Error/properties/error"}, {"type": "null"}]}})";

// In the order of JobStatus. A client would stop polling at a word that it does not know.
constexpr std::array kStatuses = {"queued", "in_progress", "completed", "failed", "failed"};

// Empty for what a damaged row may hold.
Json stored(const std::string& text) {
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return value.is_object() ? value : Json::object();
}

std::string seconds_of(const Json& request, const Json& result) {
  const int frames = result.value("frames", request.value("frames", 0));
  if (frames == 0) return "auto";
  const Json fps = request.value("fps", Json(VideoRequest().fps.numerator));
  const double rate = fps.is_string() ? parse_fps(fps.get<std::string>()).value() : fps.get<double>();
  return fmt::format("{:g}", to_millisecond((frames - 1) / rate));
}

Json error_of(const Job& job) {
  if (job.status == JobStatus::cancelled) {
    return http::failure_json(Error({.code = ErrorCode::cancelled, .cause = "The job was cancelled."}));
  }
  return job.error ? http::failure_json(Error(*job.error)) : Json();
}

Json video_json(const Job& job, const Services& services) {
  const Json request = stored(job.request);
  const auto whole = [](double number) { return Json(static_cast<std::int64_t>(number)); };
  const std::optional<double> days = services.settings.queue.retention_days;
  const double done = job.status == JobStatus::succeeded ? 1 : std::min(job.progress.fraction.value_or(0), 0.99);
  return {{"id", job.id},
          {"object", "video"},
          {"model", request.value("model", "")},
          {"status", kStatuses.at(static_cast<std::size_t>(job.status))},
          {"progress", whole(100 * done)},
          {"prompt", request.value("prompt", "")},
          {"size", request.value("size", "")},
          {"seconds", seconds_of(request, stored(job.result))},
          {"seed", request.value("seed", Json())},
          {"created_at", whole(job.created_at)},
          {"completed_at", job.finished_at ? whole(*job.finished_at) : Json()},
          {"expires_at", job.finished_at && days ? whole(*job.finished_at + *days * 86'400) : Json()},
          {"remixed_from_video_id", nullptr},
          {"error", error_of(job)}};
}

Job find_video(const Request& request, const Queue& queue) {
  Job job = queue.get(request.parameter("id"));
  if (job.kind == "video") return job;
  throw Error({.code = ErrorCode::not_found,
               .cause = fmt::format("{} is a {} job, and no video.", job.id, job.kind),
               .remedy = "Find it under /v1/jobs."});
}

Response list_videos(const Request& request, const Services& services) {
  Fields query = fields_of(request.query());
  const Page<Job> page = services.queue.list({.page = read_page(query, {}), .kind = "video"});
  return Response::json(page_json(page, [&](const Job& job) { return video_json(job, services); }));
}

Response video_content(const Request& request, const Queue& queue) {
  if (const std::string variant = request.query("variant").value_or("video"); variant != "video") {
    throw refusal("variant", fmt::format("Kinevox makes no '{}' of a clip.", printable(variant)),
                  "Leave the variant out, for the MP4.");
  }
  return native::content_of(find_video(request, queue));
}

Response delete_video(const Request& request, Queue& queue) {
  const std::string id = find_video(request, queue).id;
  queue.remove(id);
  return Response::json(Json{{"id", id}, {"object", "video.deleted"}, {"deleted", true}});
}

// So that a client hears what is lacking, and not that the address is wrong.
void add_refusals(http::Routes& routes) {
  struct Lack {
    const char *method, *path, *id, *feature;
  };
  for (const Lack& lack : {Lack{"POST", "/v1/videos/{id}/remix", "remixVideo", "remixes"},
                           Lack{"POST", "/v1/videos/edits", "editVideo", "edits"},
                           Lack{"POST", "/v1/videos/extensions", "extendVideo", "extensions"},
                           Lack{"POST", "/v1/videos/characters", "createVideoCharacter", "characters"},
                           Lack{"GET", "/v1/videos/characters/{id}", "getVideoCharacter", "characters"}}) {
    http::Operation operation{.method = lack.method,
                              .path = lack.path,
                              .id = lack.id,
                              .summary = fmt::format("Refuse OpenAI's {}", lack.feature),
                              .max_body_bytes = kMaxUploadBytes,
                              .responses = {{400, "Always, with the code `unsupported`."}}};
    if (operation.path.find("{id}") != std::string::npos) operation.parameters = {{"id", In::path, "Any id."}};
    routes.add(std::move(operation), [lack](const Request&) -> Response {
      const Error error = refusal("", fmt::format("Kinevox does not support the Videos API's {}.", lack.feature),
                                  "Create a new video, with a still from the old one as its input_reference.");
      throw http::StatusError(400, "unsupported", error.details());
    });
  }
}

}  // namespace

void add_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Video", record_schema(kVideo));
  routes.add_schema("VideoList", page_schema("Video"));
  Queue& queue = services.queue;
  const http::Parameter id{"id", In::path, "The video's id."};
  const http::Answer absent{404, "There is no such video."};

  routes.add(
      {.method = "POST",
       .path = "/v1/videos",
       .id = "createVideo",
       .summary = "Queue a clip, as OpenAI's clients ask for one",
       .parameters = {native::idempotency_parameter()},
       .body = {{http::kMultipart, form_schema()}, {kJson, json_schema()}},
       .max_body_bytes = http::kMaxTextBodyBytes,
       .responses = {{200, "The video, whose job is on the disk.", {{kJson, "Video"}}},
                     {400, "A field is wrong. `param` names it."},
                     {404, "The server has no such model or file."},
                     {422, "This machine cannot do it."},
                     {429, "The queue is full."}}},
      [&services](const Request& request) { return Response::json(video_json(create(request, services), services)); });

  routes.add({.method = "GET",
              .path = "/v1/videos",
              .id = "listVideos",
              .summary = "List the video jobs",
              .parameters = page_parameters({}),
              .responses = {{200, "A page.", {{kJson, "VideoList"}}}}},
             [&services](const Request& request) { return list_videos(request, services); });

  routes.add({.method = "GET",
              .path = "/v1/videos/{id}",
              .id = "getVideo",
              .summary = "Show a video",
              .parameters = {id},
              .responses = {{200, "The video. A cancelled one has failed.", {{kJson, "Video"}}}, absent}},
             [&services](const Request& request) {
               return Response::json(video_json(find_video(request, services.queue), services));
             });

  routes.add({.method = "GET",
              .path = "/v1/videos/{id}/content",
              .id = "getVideoContent",
              .summary = "Download a video",
              .parameters = {id,
                             {"variant", In::query, "There are no others.", R"({"const": "video"})"},
                             {"Range", In::header, "One range of bytes."}},
              .responses = {{200, "The MP4.", {{"video/mp4"}}},
                            {206, "A part of it.", {{"video/mp4"}}},
                            absent,
                            {409, "It has not been completed."}}},
             [&queue](const Request& request) { return video_content(request, queue); });

  routes.add({.method = "DELETE",
              .path = "/v1/videos/{id}",
              .id = "deleteVideo",
              .summary = "Delete a video, cancelling it first if need be",
              .parameters = {id},
              .responses = {{200, "It is gone.", {{kJson, "Deletion"}}}, absent}},
             [&queue](const Request& request) { return delete_video(request, queue); });

  add_refusals(routes);
}

}  // namespace kinevox::videos
