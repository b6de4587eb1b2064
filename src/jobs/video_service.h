// The one way from a request for video to its result, for every front end.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"
#include "request/video.h"

namespace kinevox {

struct VideoOutline {
  std::string model;
  bool on_disk = false;
  Quantization quantization = Quantization::none;
  PlannedVideo planned;
  Route route;
};

struct VideoJobEvents {
  std::function<void(const VideoOutline&)> planned = [](const VideoOutline&) {};  // Before any download or wait.
  VideoEvents video;
};

// Thread-safe.
class VideoService {
 public:
  explicit VideoService(Runtime& runtime) : runtime_(runtime) {}

  // What make() would do, or its refusal. It needs no weights, no network and no lease.
  VideoOutline outline(const VideoRequest& request, const std::stop_token& stop = {}) const;

  // `output` stays the caller's, and errors call it `output_name`.
  VideoResult make(const VideoRequest& request, int output, const std::string& output_name,
                   const VideoJobEvents& events, const Run& run) const;

 private:
  Runtime& runtime_;
};

}  // namespace kinevox
