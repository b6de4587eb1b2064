// The one way from a request for video to its result, for every front end.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"
#include "request/enhance.h"
#include "request/video.h"

namespace kinevox {

struct VideoOutline {
  std::string model;
  bool on_disk = false;
  PlannedVideo planned;
  Route route;
};

struct VideoJobEvents {
  std::function<void(const VideoOutline&)> planned = [](const VideoOutline&) {};  // Before any download or wait.
  VideoEvents video;

  // The output holds a clip that was paid for. Its receipt goes only after this, so here is the place to save it.
  std::function<void()> delivered = [] {};
};

// Thread-safe.
class VideoService {
 public:
  explicit VideoService(Runtime& runtime) : runtime_(runtime) {}

  // What make() would do, or its refusal. It needs no weights, no network and no lease.
  VideoOutline outline(const VideoRequest& request, const std::stop_token& stop = {}, Booking* booking = nullptr) const;

  // Downloads what the request needs of its model, where that is allowed. make() does so itself.
  VideoModel fetch(const VideoRequest& request) const;

  // `output` stays the caller's, and errors call it `output_name`.
  VideoResult make(const VideoRequest& request, int output, const std::string& output_name,
                   const VideoJobEvents& events, const Run& run) const;

  // Only rewrites a prompt. It takes the device as a clip does, and blocks until it is done. With no Gemma 3 to be
  // had, the Error is a model_not_found.
  std::string enhance(const EnhanceRequest& request, const VideoEvents& events, const Run& run) const;

 private:
  Runtime& runtime_;
};

}  // namespace kinevox
