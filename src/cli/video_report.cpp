#include "cli/video_report.h"

#include <array>
#include <nlohmann/json.hpp>

#include "request/video_words.h"

namespace kinevox {
namespace {

// In the order of VideoPhase.
constexpr std::array kPhaseNames = {
    "Encoding the prompt", "Encoding the images", "Loading the transformer", "Stage 1", "Upscaling", "Stage 2",
    "Decoding the sound",  "Decoding the frames"};

// Stage 2 has three steps on four times the tokens, and attention grows faster than those.
constexpr double kSecondStageInFirstSteps = 3 * 4.5;

std::string gibibytes(std::int64_t bytes) { return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30)); }

bool has_steps(VideoPhase phase) { return phase == VideoPhase::first_stage || phase == VideoPhase::second_stage; }

}  // namespace

std::string describe(const VideoFormat& format) {
  return fmt::format("{}x{}, {} frames at {} fps ({})", format.width, format.height, format.frames,
                     to_string(format.fps), format_seconds(format.frames / format.fps.value()));
}

std::string describe(const VideoPlan& plan) {
  std::string text = fmt::format("On {}, about {} of {} available: ", to_string(plan.device),
                                 gibibytes(plan.peak_bytes), gibibytes(plan.available_bytes));
  if (plan.resident_blocks == plan.blocks) {
    text += fmt::format("all {} blocks resident", plan.blocks);
  } else {
    text += fmt::format("{} of {} blocks resident, the rest streamed from {}", plan.resident_blocks, plan.blocks,
                        plan.pinned ? gibibytes(plan.pinned_bytes) + " of pinned memory" : "the file");
  }
  return text + (plan.tile_size > 0 ? fmt::format("; decoded in tiles of {}.", plan.tile_size) : ".");
}

nlohmann::ordered_json to_json(const VideoRequest& request, const std::string& model, const PlannedVideo& planned) {
  using Json = nlohmann::ordered_json;
  const auto& [format, plan] = planned;
  return {{"width", format.width},
          {"height", format.height},
          {"frames", format.frames},
          {"fps", format.fps.denominator == 1 ? Json(format.fps.numerator) : Json(format.fps.value())},
          {"fps_fraction", fmt::format("{}/{}", format.fps.numerator, format.fps.denominator)},
          {"duration", format.frames / format.fps.value()},
          {"seed", request.seed},
          {"model", model},
          {"engine", request.engine},
          {"device", to_string(plan.device)},
          {"plan",
           {{"peak_bytes", plan.peak_bytes},
            {"available_bytes", plan.available_bytes},
            {"resident_blocks", plan.resident_blocks},
            {"streamed_blocks", plan.blocks - plan.resident_blocks},
            {"pinned_bytes", plan.pinned_bytes},
            {"tile_size", plan.tile_size > 0 ? Json(plan.tile_size) : Json()}}}};
}

// Of the phase; or, in either stage, of both.
std::optional<double> VideoStatus::seconds_left(const VideoProgress& progress) {
  const double done = progress.done - phase_start_.value().done;
  if (done <= 0 || in_phase_.seconds() < 0.5) return std::nullopt;
  const double ahead = progress.phase == VideoPhase::first_stage ? kSecondStageInFirstSteps : 0;
  return in_phase_.seconds() / done * (progress.total - progress.done + ahead);
}

void VideoStatus::show(const VideoProgress& progress) {
  if (!phase_start_ || phase_start_->phase != progress.phase) {
    phase_start_ = progress;
    in_phase_ = {};
    line_.begin_phase();
  }
  std::string text = kPhaseNames.at(static_cast<std::size_t>(progress.phase));
  if (has_steps(progress.phase)) {
    text +=
        fmt::format(": step {} of {}", std::min(static_cast<int>(progress.done) + 1, progress.total), progress.total);
  } else if (progress.done > 0) {
    text += fmt::format(": {}%", static_cast<int>(100 * progress.done / progress.total));
  }
  if (const auto left = seconds_left(progress)) {
    text +=
        fmt::format(", about {} left{}", format_seconds(*left), has_steps(progress.phase) ? " before decoding" : "");
  }
  line_.show(text);
}

}  // namespace kinevox
