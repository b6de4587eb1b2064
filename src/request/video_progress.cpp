#include "request/video_progress.h"

#include <algorithm>
#include <array>

namespace kinevox {
namespace {

struct Phase {
  std::string_view name;
  int percent;
};

// In the order of VideoPhase.
constexpr std::array<Phase, 8> kPhases = {{{"encoding_prompt", 10},
                                           {"encoding_images", 2},
                                           {"loading", 8},
                                           {"first_stage", 22},
                                           {"upscaling", 2},
                                           {"second_stage", 38},
                                           {"decoding_sound", 3},
                                           {"decoding_frames", 15}}};

// Stage 2 has three steps on four times the tokens, and attention grows faster than those.
constexpr double kSecondStageInFirstSteps = 3 * 4.5;

}  // namespace

std::string_view to_string(VideoPhase phase) { return kPhases.at(static_cast<std::size_t>(phase)).name; }

double overall_fraction(const VideoProgress& progress) {
  const auto index = static_cast<std::size_t>(progress.phase);
  double percent = kPhases.at(index).percent * std::clamp(progress.done / std::max(progress.total, 1), 0.0, 1.0);
  for (std::size_t i = 0; i < index; ++i) percent += kPhases[i].percent;
  return percent / 100;
}

std::optional<double> VideoForecast::seconds_left(const VideoProgress& progress) {
  if (!phase_start_ || phase_start_->phase != progress.phase) {
    phase_start_ = progress;
    in_phase_ = {};
  }
  const double done = progress.done - phase_start_->done;
  if (done <= 0 || in_phase_.seconds() < 0.5) return std::nullopt;
  const double ahead = progress.phase == VideoPhase::first_stage ? kSecondStageInFirstSteps : 0;
  return in_phase_.seconds() / done * (progress.total - progress.done + ahead);
}

}  // namespace kinevox
