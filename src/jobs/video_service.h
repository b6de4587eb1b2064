// The one way from a request for video to its result, for every front end.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>

#include "hub/hub.h"
#include "request/video.h"

namespace kinevox {

struct VideoOutline {
  std::string model;
  bool on_disk = false;
  PlannedVideo planned;
};

struct VideoJobEvents {
  std::function<void(const VideoOutline&)> planned = [](const VideoOutline&) {};  // Before any download.
  VideoEvents video;
};

class VideoService {
 public:
  VideoService(Hub hub, std::filesystem::path worker_program)
      : hub_(std::move(hub)), worker_program_(std::move(worker_program)) {}

  // What make() would do, or its refusal. It needs no weights and uses no network.
  VideoOutline outline(const VideoRequest& request) const;

  // Plans the request, fetches its model, and runs it in a worker, which is gone when this returns. `output` stays the
  // caller's, and errors call it `output_name`.
  VideoResult make(const VideoRequest& request, int output, const std::string& output_name,
                   const VideoJobEvents& events) const;

 private:
  Hub hub_;
  std::filesystem::path worker_program_;
};

}  // namespace kinevox
