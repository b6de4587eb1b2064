// A request for video in, an MP4 out.
#pragma once

#include <string>

#include "request/video.h"

namespace kinevox::ltx {

// Reads the request's photos and embeddings, resolves its format and plans its memory, or refuses it. A `model` with no
// paths is planned from the published sizes of its version, so this needs no weights. With no device asked for, it is
// the first usable GPU. With a `capacity`, the plan is for that much of the device's memory and all of the host's, no
// device is opened, and none asked for means the CPU.
PlannedVideo plan_request(const VideoRequest& request, const VideoModel& model,
                          std::optional<std::int64_t> capacity = std::nullopt);

// Writes the clip to `output`, which errors call `output_name`.
VideoResult make_video(const VideoRequest& request, const VideoModel& model, int output, const std::string& output_name,
                       const VideoEvents& events);

}  // namespace kinevox::ltx
