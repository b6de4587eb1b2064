// What the user is told of a clip or an image: the plan, the progress and the result. The plan and the result are read
// from their JSON, so that a server's are told as the command's own are.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>

#include "cli/status.h"
#include "request/video_progress.h"

namespace kinevox {

// What the model works on, where its weights live, and the memory that takes.
std::string describe_plan(const nlohmann::ordered_json& report);

std::string describe_dry_run(const nlohmann::ordered_json& report);
std::string describe_result(const nlohmann::ordered_json& report);

// The phase, its step and part, and the time that is left.
class VideoStatus {
 public:
  explicit VideoStatus(StatusLine& line) : line_(line) {}

  void show(const VideoProgress& progress);

 private:
  StatusLine& line_;
  std::optional<std::pair<int, VideoPhase>> part_and_phase_;
  VideoForecast forecast_;
};

}  // namespace kinevox
