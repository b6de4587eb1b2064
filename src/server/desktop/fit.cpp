#include "server/desktop/fit.h"

#include <algorithm>

#include "jobs/render_seat.h"
#include "request/cloud.h"
#include "request/video_limits.h"

namespace kinevox::desktop {

std::optional<Size> local_size(int resolution) {
  const auto* found = std::ranges::find(kResolutions, resolution, &Resolution::name);
  return found == kResolutions.end() ? std::nullopt : std::optional(found->wide);
}

std::span<const int> local_seconds(int fps) { return cloud_seconds(CloudModel::Grid::full, 720, fps); }

Fit::Fit(const Install& install, const Services& services)
    : services_(services),
      model_(install.has_model ? services.runtime.models().find_video(install.model, {install.has_encoder})
                               : VideoModel{.version = install.version->version, .name = install.model}) {}

Route Fit::route(const VideoRequest& request) const {
  return services_.runtime.route(services_.settings.preference.applied_to(request), model_);
}

VideoPlan Fit::plan(Size size, int frames) const {
  const VideoRequest request{.prompt = "A clip.", .size = size, .frames = frames};
  return plan_render(services_.runtime, route(), PlanVideoOrder{request, model_}, {}).plan;
}

}  // namespace kinevox::desktop
