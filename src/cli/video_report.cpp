#include "cli/video_report.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "request/video_words.h"

namespace kinevox {
namespace {

// In the order of VideoPhase.
constexpr std::array kPhaseNames = {
    "Encoding the prompt", "Encoding the images", "Loading the transformer", "Stage 1", "Upscaling", "Stage 2",
    "Decoding the sound",  "Decoding the frames"};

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

PlannedVideo planned_in(const nlohmann::ordered_json& report) {
  const nlohmann::ordered_json& plan = report.at("plan");
  const int resident = plan.at("resident_blocks");
  return {.format = {report.at("width"), report.at("height"), report.at("frames"),
                     parse_fps(report.at("fps_fraction").get<std::string>())},
          .plan = {.device = parse_device(report.at("device").get<std::string>()).value(),
                   .blocks = resident + plan.at("streamed_blocks").get<int>(),
                   .resident_blocks = resident,
                   .pinned = plan.at("pinned_bytes") > 0,
                   .tile_size = plan.at("tile_size").is_null() ? 0 : plan.at("tile_size").get<int>(),
                   .available_bytes = plan.at("available_bytes"),
                   .peak_bytes = plan.at("peak_bytes"),
                   .pinned_bytes = plan.at("pinned_bytes")}};
}

void VideoStatus::show(const VideoProgress& progress) {
  if (std::exchange(phase_, progress.phase) != progress.phase) line_.begin_phase();
  std::string text = kPhaseNames.at(static_cast<std::size_t>(progress.phase));
  if (has_steps(progress.phase)) {
    text +=
        fmt::format(": step {} of {}", std::min(static_cast<int>(progress.done) + 1, progress.total), progress.total);
  } else if (progress.done > 0) {
    text += fmt::format(": {}%", static_cast<int>(100 * progress.done / progress.total));
  }
  if (const auto left = forecast_.seconds_left(progress)) {
    text +=
        fmt::format(", about {} left{}", format_seconds(*left), has_steps(progress.phase) ? " before decoding" : "");
  }
  line_.show(text);
}

}  // namespace kinevox
