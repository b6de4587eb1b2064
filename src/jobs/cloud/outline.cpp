#include "jobs/cloud/outline.h"

#include <algorithm>
#include <cmath>

#include "hub/ltx_cloud.h"
#include "request/checks.h"
#include "request/cloud.h"
#include "request/video_window.h"

namespace kinevox {
namespace {

constexpr double kSoundOverhang = 0.1;  // Seconds. A player's length for a clip is that of its longer track.

MediaInfo describe(Runtime& runtime, const InputFile& input, const std::stop_token& stop) {
  const std::string field(input.field), file = input.path.string();
  MediaInfo info;
  try {
    info = runtime.workers().clerk(kTorch)->describe({input.path}, {.stop = stop, .may_kill = false});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_request) throw;
    throw blame(field, error);
  }
  if (field == "image" && (!info.size || info.fps)) throw refusal(field, file + " is not a photo.", "Give one.");
  if (field == "audio" && !info.sound) throw refusal(field, file + " has no sound.", "Give a recording.");
  if (field == "clip" && !info.fps) throw refusal(field, file + " is not a clip.", "Give a video file.");
  return info;
}

VideoFormat format_of_edit(const VideoRequest& request, const CloudClip& clip, const MediaInfo& source) {
  VideoFormat format = format_of(source);
  if (request.extension) format.frames += frames_in(clip.seconds.value(), format.fps);
  if (request.retake && request.retake->end > source.duration + std::max(kSoundOverhang, 1 / format.fps.value())) {
    throw refusal("end", fmt::format("The span ends after the clip, which lasts {:.2f} seconds.", source.duration),
                  "Give a span within it.");
  }
  return format;
}

}  // namespace

VideoFormat format_of(const MediaInfo& clip) {
  const Size size = clip.size.value();
  return {size.width, size.height, frames_in(clip.duration, clip.fps.value()), clip.fps.value()};
}

VideoOutline outline_in_cloud(Runtime& runtime, const VideoRequest& request, const std::stop_token& stop) {
  const CloudClip clip = resolve_for_cloud(request);
  cloud_access(runtime.models().hub().settings());

  VideoFormat format{.width = clip.size.width, .height = clip.size.height, .fps = {clip.fps, 1}};
  double seconds = clip.seconds.value_or(0);
  if (request.predict_seconds) {
    seconds = cloud_seconds(clip.model->clips, std::min(format.width, format.height), clip.fps).back();
  }
  for (const InputFile& input : input_files(request)) {
    const MediaInfo info = describe(runtime, input, stop);
    if (input.field == "clip") format = format_of_edit(request, clip, info);
    if (input.field == "audio") seconds = info.duration;
    const bool upright_photo = input.field == "image" && info.size->height > info.size->width;
    if (upright_photo && !request.aspect && !request.size) std::swap(format.width, format.height);
  }
  if (format.frames == 0) format.frames = frames_in(seconds, format.fps);
  return {.model = std::string(clip.model->name),
          .on_disk = true,
          .planned = {.format = format, .window = format},
          .route = {.engine = kCloud,
                    .version = "LTX API",
                    .reason = "It runs in the LTX cloud, as asked, which gets the prompt and the files and charges "
                              "for the clip."}};
}

bool is_beyond_this_machine(const Error& error) {
  const Error::Details& details = error.details();
  const bool lacks_memory = details.field == "size" || details.field == "memory_limit" ||
                            details.field == "allow_low_memory" || details.code == ErrorCode::out_of_memory;
  return lacks_memory || (details.code == ErrorCode::unavailable && details.field == "device");
}

Error offering_cloud(const Error& error, const VideoRequest& request) {
  if (request.bridge || request.control || !request.loras.empty() || request.embeddings) return error;
  Error::Details details = error.details();
  details.remedy += details.remedy.empty() ? "" : " ";
  details.remedy += "The LTX cloud, a paid service, is another way: set a key and choose the engine cloud.";
  return Error(details);
}

}  // namespace kinevox
