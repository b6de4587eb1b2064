// What a request comes to, once its files are known: the result's format, the model's windows and the memory plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipelines/ltx/adapters.h"
#include "pipelines/ltx/inputs.h"
#include "request/video_plan.h"
#include "request/video_window.h"

namespace kinevox::ltx {

struct Layout {
  VideoFormat timeline;  // The result at the constant rate in which the windows are counted.
  Canvas canvas;
  std::vector<VideoWindow> windows;
  PlannedVideo planned;
  std::vector<std::string> warnings;
};

// `costs` are the model's own. What cannot fit is refused, but footage is first tried at lower resolutions.
Layout lay_out(const VideoRequest& request, const VideoModel& model, const Inputs& inputs, const Adapters& adapters,
               VideoCosts costs, VideoMemory memory, std::optional<double> predicted_seconds = std::nullopt);

}  // namespace kinevox::ltx
