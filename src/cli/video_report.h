// What `video` tells the user: the plan, the progress and the result.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "cli/status.h"
#include "jobs/video_service.h"

namespace kinevox {

// "896x512, 121 frames at 24 fps (5.0 s)"
std::string describe(const VideoFormat& format);

// Where the weights live, and the memory that takes.
std::string describe(const VideoPlan& plan);

// The fields that a dry run and a result share.
nlohmann::ordered_json to_json(const VideoRequest& request, const std::string& model, const PlannedVideo& planned);

// The phase, its step, and the time that is left.
class VideoStatus {
 public:
  void show(const VideoProgress& progress);

 private:
  std::optional<double> seconds_left(const VideoProgress& progress);

  StatusLine line_;
  std::optional<VideoProgress> phase_start_;
  Stopwatch in_phase_;
};

}  // namespace kinevox
