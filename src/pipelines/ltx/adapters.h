// The LoRAs that a request puts on the transformer, matched with it from their headers.
#pragma once

#include <cstdint>
#include <vector>

#include "models/ltx/lora.h"
#include "request/video.h"

namespace kinevox::ltx {

struct Adapters {
  std::vector<WeightedLora> every_stage, control, distilled;
  ReferenceScale scale;            // The control LoRA's.
  std::vector<LoraMatch> matches;  // Of the request's own, and then the control LoRA.
  std::int64_t values = 0;         // In the stage that has the most.
};

// `checkpoint` is the root of the transformer's file.
Adapters open_adapters(const VideoRequest& request, const VideoModel& model, const Weights& checkpoint);

// Only `scale` and `values`, for a model that is not on disk: from the files' sizes and the published LoRAs'.
Adapters estimate_adapters(const VideoRequest& request, const VideoModel& model);

}  // namespace kinevox::ltx
