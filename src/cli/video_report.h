// What `video` tells the user: the plan, the progress and the result.
#pragma once

#include <optional>
#include <string>

#include "cli/status.h"
#include "jobs/video_service.h"
#include "request/video_progress.h"

namespace kinevox {

// "896x512, 121 frames at 24 fps (5.0 s)"
std::string describe(const VideoFormat& format);

// Where the weights live, and the memory that takes.
std::string describe(const VideoPlan& plan);

// As much of a clip's format and plan as its report tells.
PlannedVideo planned_in(const nlohmann::ordered_json& report);

// The phase, its step, and the time that is left.
class VideoStatus {
 public:
  explicit VideoStatus(StatusLine& line) : line_(line) {}

  void show(const VideoProgress& progress);

 private:
  StatusLine& line_;
  std::optional<VideoPhase> phase_;
  VideoForecast forecast_;
};

}  // namespace kinevox
