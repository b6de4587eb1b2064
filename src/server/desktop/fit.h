// Whether this machine can make a clip, by the router and the memory plan. Neither needs the weights.
#pragma once

#include <optional>
#include <string>

#include "server/desktop/versions.h"

namespace kinevox::desktop {

// A 16:9 clip's size, or nothing for a resolution that only the cloud has.
std::optional<Size> local_size(int resolution);

// The lengths that are asked of a local model. They are those that its makers sell of it at 720p.
std::span<const int> local_seconds(int fps);

inline int frames_of(int seconds, int fps) { return seconds * fps / 8 * 8 + 1; }

class Fit {
 public:
  Fit(const Install& install, const Services& services);

  // These throw what such a request would meet.
  Route route(const VideoRequest& request = {}) const;
  VideoPlan plan(Size size, int frames) const;

  const VideoModel& model() const { return model_; }

 private:
  const Services& services_;
  VideoModel model_;
};

}  // namespace kinevox::desktop
