// A request for video in, an MP4 out.
#pragma once

#include "pipelines/ltx/warm.h"
#include "request/messages.h"

namespace kinevox::ltx {

// Opens the request's files, resolves its format and plans its memory, or refuses it. A model with no
// paths is planned from the published sizes of its version, so this needs no weights.
PlannedVideo plan_request(const PlanVideoOrder& order);

// Writes the clip to `output`. It uses `warm`, fills it or empties it, as the plan has room for.
VideoResult make_video(const VideoOrder& order, int output, const VideoEvents& events, WarmModel& warm);

}  // namespace kinevox::ltx
