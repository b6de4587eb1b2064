#include "server/videos/routes.h"

#include <algorithm>

#include "base/wording.h"
#include "request/checks.h"
#include "request/video_fields.h"
#include "server/http/failure.h"
#include "server/inputs.h"
#include "server/native/job_json.h"
#include "server/native/routes.h"
#include "server/videos/creation.h"
#include "server/videos/video_json.h"
#include "server/wire.h"

namespace kinevox::videos {
namespace {

using http::In;
using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

// Of the jobs that make a clip.
std::vector<std::string> clip_kinds() {
  std::vector<std::string> kinds(kVideoKinds.begin(), kVideoKinds.end());
  kinds.emplace_back("talk");
  return kinds;
}

Job find_video(const Request& request, const Queue& queue) {
  Job job = queue.get(request.parameter("id"));
  if (std::ranges::count(clip_kinds(), job.kind) > 0) return job;
  throw Error({.code = ErrorCode::not_found,
               .cause = fmt::format("{} is a job of the kind {}, and no video.", job.id, job.kind),
               .remedy = "Find it under /v1/jobs."});
}

Response list_videos(const Request& request, const Services& services) {
  Fields query = fields_of(request.query());
  const Page<Job> page = services.queue.list({.page = read_page(query, {}), .kinds = clip_kinds()});
  return Response::json(page_json(page, [&](const Job& job) { return video_json(job, services); }));
}

Response video_content(const Request& request, const Services& services) {
  const std::string variant = request.query("variant").value_or("video");
  if (variant != "video" && variant != "thumbnail") {
    throw refusal("variant", fmt::format("Kinevox makes no '{}' of a clip.", printable(variant)),
                  "Use video or thumbnail.");
  }
  const Job job = find_video(request, services.queue);
  return variant == "video" ? native::content_of(job) : native::media_picture(request, services);
}

Job remix_video(const Request& request, const Services& services) {
  native::check_content(find_video(request, services.queue));
  return remix(request, services);
}

Response delete_video(const Request& request, Queue& queue) {
  const std::string id = find_video(request, queue).id;
  queue.remove(id);
  return Response::json(Json{{"id", id}, {"object", "video.deleted"}, {"deleted", true}});
}

// So that a client hears what is lacking, and not that the address is wrong.
void add_refusals(http::Routes& routes) {
  const auto refuse = [&](http::Operation operation) {
    operation.summary = "Refuse OpenAI's characters";
    operation.max_body_bytes = kMaxUploadBytes;
    operation.responses = {{400, "Always, with the code `unsupported`."}};
    routes.add(std::move(operation), [](const Request&) -> Response {
      const Error error = refusal("", "Kinevox does not support the Videos API's characters.",
                                  "Use a picture of the character as the input_reference, or a LoRA.");
      throw http::StatusError(400, "unsupported", error.details());
    });
  };
  refuse({.method = "POST", .path = "/v1/videos/characters", .id = "createVideoCharacter"});
  refuse({.method = "GET",
          .path = "/v1/videos/characters/{id}",
          .id = "getVideoCharacter",
          .parameters = {{"id", In::path, "Any id."}}});
}

void add_creations(http::Routes& routes, const Services& services, const http::Parameter& id) {
  const auto add = [&](Job (*make)(const Request&, const Services&), http::Operation operation) {
    operation.method = "POST";
    operation.parameters.push_back(native::idempotency_parameter());
    operation.max_body_bytes = kMaxUploadBytes;
    operation.responses = {{200, "The video, whose job is on the disk.", {{kJson, "Video"}}},
                           {400, "A field is wrong. `param` names it."},
                           {404, "The server has no such model or file."},
                           {422, "This machine cannot do it."},
                           {429, "The queue is full."}};
    routes.add(std::move(operation), [make, &services](const Request& request) {
      return Response::json(video_json(make(request, services), services));
    });
  };
  add(create, {.path = "/v1/videos",
               .id = "createVideo",
               .summary = "Queue a clip, as OpenAI's clients ask for one",
               .body = creation_body()});
  add(edit, {.path = "/v1/videos/edits", .id = "editVideo", .summary = "Queue a retake", .body = edit_body()});
  add(remix_video, {.path = "/v1/videos/{id}/remix",
                    .id = "remixVideo",
                    .summary = "Queue a retake of a video",
                    .parameters = {id},
                    .body = remix_body()});
  add(extend, {.path = "/v1/videos/extensions",
               .id = "extendVideo",
               .summary = "Queue an extension",
               .body = extension_body()});
}

}  // namespace

void add_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Video", video_schema());
  routes.add_schema("VideoList", page_schema("Video"));
  Queue& queue = services.queue;
  const http::Parameter id{"id", In::path, "The video's id."};
  const http::Answer absent{404, "There is no such video."};

  add_creations(routes, services, id);

  routes.add({.method = "GET",
              .path = "/v1/videos",
              .id = "listVideos",
              .summary = "List the jobs that make clips",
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

  routes.add(
      {.method = "GET",
       .path = "/v1/videos/{id}/content",
       .id = "getVideoContent",
       .summary = "Download a video",
       .parameters = {id,
                      {"variant", In::query, "The clip, or its first frame.", R"({"enum": ["video", "thumbnail"]})"},
                      {"Range", In::header, "One range of bytes."}},
       .responses = {{200, "The MP4, or the thumbnail.", {{"video/mp4"}, {"image/jpeg"}}},
                     {206, "A part of it.", {{"video/mp4"}}},
                     absent,
                     {409, "It has not been completed."}}},
      [&services](const Request& request) { return video_content(request, services); });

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
