#include "server/videos/creation.h"

#include <functional>

#include "jobs/worker_lost.h"
#include "request/checks.h"
#include "request/clip_fields.h"
#include "request/cloud.h"
#include "request/common_fields.h"
#include "request/video_fields.h"
#include "request/video_words.h"
#include "server/openai_body.h"
#include "server/submission.h"

namespace kinevox::videos {
namespace {

namespace fs = std::filesystem;

constexpr double kUsualSeconds = 4;

// Reads `alias`, a name that other servers of this API have added to it, as the job's `field`.
template <class T>
void read_alias(Fields& fields, const char* alias, const char* field, std::optional<T>& value, FieldNames& names) {
  const std::optional<T> given = fields.get<T>(alias);
  if (!given) return;
  if (value) throw refusal(alias, fmt::format("'{}' is another name for '{}'.", alias, field), "Give one.");
  value = given;
  names[field] = alias;
}

// OpenAI's packages repeat a request whose answer was lost, and count the tries in a header. The first may have made a
// job.
void refuse_unkeyed_retry(const http::Request& request) {
  if (request.header("x-stainless-retry-count").value_or("0") == "0") return;
  throw refusal("engine", "The client is repeating a request for a paid clip, whose first try may have made a job.",
                "List the videos before you ask anew. With an Idempotency-Key, a repeat is safe.");
}

// `read` gives the request, and notes what the client calls its fields.
Job submit(const http::Request& request, const char* file_field, const Services& services,
           const std::function<VideoRequest(OpenAiBody&, FieldNames&)>& read) {
  OpenAiBody body(request, file_field, services);
  std::optional<Idempotency> idempotency = body.idempotency();
  if (auto known = idempotency ? services.queue.replay(*idempotency) : std::nullopt) return *std::move(known);

  FieldNames names;
  VideoRequest video = read(body, names);
  read_alias(body.fields(), "guidance_scale", "cfg_scale", video.guidance.cfg_scale, names);
  read_alias(body.fields(), "num_inference_steps", "steps", video.guidance.steps, names);
  body.fields().finish();
  if (is_for_cloud(video) && !idempotency) refuse_unkeyed_retry(request);
  if (video.model && video.model->starts_with("sora-2") && !services.settings.models.served.contains(*video.model)) {
    video.model.reset();
  }
  try {
    services.queue.check_room();
    NewJob job = prepare_job(services, video, body.inputs(), request.stop()).job;
    job.idempotency = std::move(idempotency);
    return services.queue.submit(job).job;
  } catch (const Error& error) {
    rethrow_renamed(error, names);
  }
}

void read_sides(Fields& fields, VideoRequest& video) {
  const std::optional<int> width = fields.get<int>("width");
  const std::optional<int> height = fields.get<int>("height");
  if (width && height && !video.size) {
    video.size = {*width, *height};
  } else if (width || height) {
    throw refusal(width ? "width" : "height", "The size is given twice, or only in part.",
                  "Give either size, or width and height.");
  }
}

void apply_defaults(VideoRequest& video) {
  const bool has_length = video.seconds || video.predict_seconds || video.frames || video.audio || video.control;
  if (!has_length) video.seconds = kUsualSeconds;
  if (video.size) {
    if (!is_for_cloud(video)) video.size = nearest_size(*video.size);
    return;
  }
  if (!video.resolution) video.resolution = 720;
  if (!video.aspect && video.images.empty() && !video.control) video.aspect = {9, 16};
}

fs::path required_clip(OpenAiBody& body) {
  if (std::optional<fs::path> clip = body.file()) return *std::move(clip);
  throw refusal("video", "The request has no video.", "Send the file, or a video's id as video[id].");
}

MediaInfo describe_clip(const fs::path& clip, OpenAiBody& body, const http::Request& request,
                        const Services& services) {
  MediaInfo info;
  try {
    info = services.runtime.workers().clerk(kTorch)->describe({clip}, {.stop = request.stop(), .may_kill = false});
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) throw;
    throw blame("video", Error(without_paths(error, services, body.inputs().ids(), body.inputs().links())));
  }
  if (!info.fps) throw refusal("video", "That is a photo or a recording, and no clip.", "Send a clip.");
  return info;
}

// A retake of every frame would have nothing left of its source. So unless told otherwise it keeps the first, and with
// that the subject and the scene.
VideoRequest read_retake(const fs::path& clip, OpenAiBody& body, FieldNames& names, const http::Request& request,
                         const Services& services) {
  Fields& fields = body.fields();
  VideoRequest video = read_clip_fields(fields, body.inputs().finder());
  const MediaInfo info = describe_clip(clip, body, request, services);
  const auto time = [&](const char* name, double usual) {
    const std::optional<std::string> word = fields.word(name);
    if (!word) names[name] = "video";
    return word ? parse_time(*word, name) : usual;
  };
  const Retake::Tracks tracks = fields.word("tracks", parse_tracks).value_or(Retake::Tracks::both);
  video.retake = {.clip = clip,
                  .start = time("start", tracks == Retake::Tracks::sound ? 0 : 1 / info.fps->value()),
                  .end = time("end", info.duration),
                  .tracks = tracks};
  return video;
}

}  // namespace

Job create(const http::Request& request, const Services& services) {
  return submit(request, "input_reference", services, [](OpenAiBody& body, FieldNames& names) {
    VideoRequest video = read_video_request(body.fields(), body.inputs().finder());
    read_sides(body.fields(), video);
    read_alias(body.fields(), "num_frames", "frames", video.frames, names);
    if (video.images.empty()) names["image"] = "input_reference";
    if (const std::optional<fs::path> file = body.file()) video.images.insert(video.images.begin(), {.path = *file});
    apply_defaults(video);
    return video;
  });
}

Job edit(const http::Request& request, const Services& services) {
  return submit(request, "video", services, [&](OpenAiBody& body, FieldNames& names) {
    names["clip"] = "video";
    return read_retake(required_clip(body), body, names, request, services);
  });
}

Job remix(const http::Request& request, const Services& services) {
  return submit(request, "", services, [&](OpenAiBody& body, FieldNames& names) {
    names["clip"] = "video";
    return read_retake(body.inputs().add(request.parameter("id")), body, names, request, services);
  });
}

Job extend(const http::Request& request, const Services& services) {
  return submit(request, "video", services, [](OpenAiBody& body, FieldNames& names) {
    names["clip"] = "video";
    Fields& fields = body.fields();
    VideoRequest video = read_clip_fields(fields, body.inputs().finder());
    video.extension = {required_clip(body), fields.word("at", parse_side).value_or(Extension::Side::end)};
    const std::optional<std::string> seconds = fields.word("seconds");
    video.seconds = seconds ? parse_time(*seconds, "seconds") : kUsualSeconds;
    return video;
  });
}

}  // namespace kinevox::videos
