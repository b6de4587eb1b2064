// What the LTX cloud offers, and a request for video in its terms. Pure.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "request/video.h"

namespace kinevox {

inline constexpr const char* kCloud = "cloud";  // As a request's engine.

// The `field` of an Error for a key that is absent or refused, and for an account that cannot pay.
inline constexpr const char* kCloudKeyField = "ltx_key";
inline constexpr const char* kCloudCreditField = "ltx_credit";

inline constexpr std::array kCloudResolutions = {720, 1080, 1440, 2160};
inline constexpr std::array kCloudRates = {24, 25, 48, 50};
inline constexpr std::array<std::string_view, 8> kCameraMotions = {"static",     "focus_shift", "dolly_in", "dolly_out",
                                                                   "dolly_left", "dolly_right", "jib_up",   "jib_down"};

struct CloudModel {
  // Which sizes, rates and lengths go together.
  enum class Grid { none, full, short_clips, small_short_clips };

  std::string_view name;  // Ours.
  std::string_view id;    // The service's.
  Grid clips;             // From a prompt or a photo.
  Grid to_sound;
  bool edits;  // Retakes and extends.
  bool camera_motion;
  bool predicts_seconds;
};

inline constexpr auto kCloudModels = [] {
  using enum CloudModel::Grid;
  return std::to_array<CloudModel>({
      {"ltx-2.3-fast", "ltx-2-3-fast", full, none, false, false, false},
      {"ltx-2.3-pro", "ltx-2-3-pro", short_clips, full, true, true, false},
      {"ltx-2.5-fast", "ltx-2-5-fast", full, full, false, false, true},
      {"ltx-2.5-pro", "ltx-2-5-pro", small_short_clips, small_short_clips, false, true, true},
  });
}();

// The lengths on offer, in seconds. None if the grid lacks this resolution or rate.
std::span<const int> cloud_seconds(CloudModel::Grid grid, int resolution, int fps);

inline bool is_for_cloud(const VideoRequest& request) { return request.engine == kCloud; }

// A request with the cloud's defaults filled in.
struct CloudClip {
  const CloudModel* model = nullptr;
  Size size;  // Nothing for a retake or an extension, which keep their clip's.
  int fps = 0;
  std::optional<double> seconds;  // Nothing where the model, a sound or a clip decides.
};

// Refuses, by name, each option that the cloud cannot honour. validate() does so too.
CloudClip resolve_for_cloud(const VideoRequest& request);

// A request always has a seed, so whoever reads one for the cloud throws this if the user gave it.
Error cloud_takes_no_seed();

// For a request that is not for the cloud: refuses the models and options that only the cloud has.
void refuse_cloud_options(const VideoRequest& request);

}  // namespace kinevox
