// The one way from a request for a still image to its result, for every front end.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"
#include "request/image.h"

namespace kinevox {

struct ImageOutline {
  std::string model;
  bool on_disk = false;
  PlannedImage planned;
  Route route;
};

struct ImageJobEvents {
  std::function<void(const ImageOutline&)> planned = [](const ImageOutline&) {};  // Before any download or wait.
  VideoEvents image;
};

// Thread-safe.
class ImageService {
 public:
  explicit ImageService(Runtime& runtime) : runtime_(runtime) {}

  // What make() would do, or its refusal. It needs no weights, no network and no lease.
  ImageOutline outline(const ImageRequest& request, const std::stop_token& stop = {}, Booking* booking = nullptr) const;

  // `output` stays the caller's, and errors call it `output_name`.
  ImageResult make(const ImageRequest& request, int output, const std::string& output_name,
                   const ImageJobEvents& events, const Run& run) const;

 private:
  Runtime& runtime_;
};

}  // namespace kinevox
