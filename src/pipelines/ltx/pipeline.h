// A request for video in, an MP4 out.
#pragma once

#include <string>

#include "request/video.h"

namespace kinevox::ltx {

// Reads the request's photos and embeddings, resolves its format and plans its memory, or refuses it. A `model` with no
// paths is planned from the published sizes of its version, so this needs no weights. With no device asked for, it is
// the first usable GPU.
PlannedVideo plan_request(const VideoRequest& request, const VideoModel& model);

// Writes the clip to `output`, which errors call `output_name`.
VideoResult make_video(const VideoRequest& request, const VideoModel& model, int output, const std::string& output_name,
                       const VideoEvents& events);

}  // namespace kinevox::ltx
