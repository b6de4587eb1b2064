// A request for an image in, a PNG, JPEG or WebP out.
#pragma once

#include <filesystem>

#include "models/z_image/image.h"
#include "request/messages.h"

namespace kinevox::z_image {

// What one image leaves on its device for the next.
struct WarmModel {
  std::filesystem::path folder;
  ImagePlan plan;  // Under which the parts were kept.
  WarmParts parts;
};

// Reads the request's photo, resolves its size and plans its memory, or refuses it. A model with no folder is planned
// from the published sizes, so this needs no weights.
PlannedImage plan_request(const PlanImageOrder& order);

// Writes the image to `output`. It uses `warm`, fills it or empties it, as the plan has room for.
ImageResult write_image(const ImageOrder& order, int output, const VideoEvents& events, WarmModel& warm);

}  // namespace kinevox::z_image
