// A request for video in, an MP4 out.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "request/messages.h"

namespace kinevox::ltx {

class Transformer;

// What one clip leaves on its device for the next.
struct WarmTransformer {
  std::filesystem::path file;
  Device device;
  std::int64_t bytes = 0;
  std::shared_ptr<const Transformer> network;
};

// Reads the request's photos and embeddings, resolves its format and plans its memory, or refuses it. A model with no
// paths is planned from the published sizes of its version, so this needs no weights.
PlannedVideo plan_request(const PlanVideoOrder& order);

// Writes the clip to `output`. It uses `warm`, fills it or empties it, as the plan has room for.
VideoResult make_video(const VideoOrder& order, int output, const VideoEvents& events, WarmTransformer& warm);

}  // namespace kinevox::ltx
