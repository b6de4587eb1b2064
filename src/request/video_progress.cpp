#include "request/video_progress.h"

#include <algorithm>
#include <array>
#include <utility>

namespace kinevox {
namespace {

// In the order of VideoPhase.
constexpr std::array<std::string_view, 15> kPhases = {
    "uploading",       "waiting_for_cloud", "downloading",    "enhancing_prompt", "encoding_prompt",
    "encoding_images", "encoding_source",   "loading",        "first_stage",      "upscaling",
    "second_stage",    "denoising",         "decoding_sound", "decoding_frames",  "writing"};

// Costs are in hundredths of a plain clip of this many frames.
constexpr double kUsualFrames = 121;
constexpr double kHalfSizePass = 22.0 / 8;
constexpr double kFullSizePass = 38.0 / 3;  // Four times the tokens, and attention grows faster than those.

}  // namespace

std::string_view to_string(VideoPhase phase) { return kPhases.at(static_cast<std::size_t>(phase)); }

bool is_stage(VideoPhase phase) {
  return phase == VideoPhase::first_stage || phase == VideoPhase::second_stage || phase == VideoPhase::denoising;
}

VideoMeter::VideoMeter(VideoWork work) : work_(std::move(work)) {
  const int last = static_cast<int>(work_.parts.size()) - 1;
  whole_ = cost_before(VideoPhase::writing, last) + cost(VideoPhase::writing, last);
}

double VideoMeter::cost(VideoPhase phase, int part) const {
  const double length = work_.parts.at(part) / kUsualFrames;
  const double in_two_stages = work_.one_stage ? 0 : length;
  switch (phase) {
    case VideoPhase::uploading:
    case VideoPhase::waiting_for_cloud:
    case VideoPhase::downloading:
    case VideoPhase::enhancing_prompt:
      return 0;  // They are no part of the pipeline.
    case VideoPhase::encoding_prompt:
      return part == 0 ? 10 : 0;
    case VideoPhase::encoding_images:
      return 2 * in_two_stages;
    case VideoPhase::encoding_source:
      return !work_.reads_source ? 0 : (work_.one_stage ? 10 : 2) * length;
    case VideoPhase::loading:
      return part == 0 ? 8 : 0;
    case VideoPhase::first_stage:
      return work_.passes * kHalfSizePass * in_two_stages;
    case VideoPhase::upscaling:
      return 2 * in_two_stages;
    case VideoPhase::second_stage:
      return 3 * kFullSizePass * in_two_stages;
    case VideoPhase::denoising:
      return work_.one_stage ? work_.passes * kFullSizePass * length : 0;
    case VideoPhase::decoding_sound:
      return 3 * length;
    case VideoPhase::decoding_frames:
      return 15 * length;
    case VideoPhase::writing:
      break;
  }
  return part + 1 == std::ssize(work_.parts) ? 5 * work_.written_frames / kUsualFrames : 0;
}

double VideoMeter::cost_before(VideoPhase phase, int part) const {
  double sum = 0;
  for (int each = 0; each <= part; ++each) {
    const int phases = each < part ? static_cast<int>(kPhases.size()) : static_cast<int>(phase);
    for (int i = 0; i < phases; ++i) sum += cost(static_cast<VideoPhase>(i), each);
  }
  return sum;
}

VideoProgress VideoMeter::measure(VideoPhase phase, double done, int total) {
  const double share = std::clamp(done / std::max(total, 1), 0.0, 1.0);
  reached_ = std::max(reached_, (cost_before(phase, part_) + share * cost(phase, part_)) / whole_);
  const int scale = total == 1 && !is_stage(phase) && phase != VideoPhase::encoding_images ? 100 : 1;
  return {phase, done * scale, total * scale, part_, static_cast<int>(work_.parts.size()), reached_};
}

std::optional<double> VideoForecast::seconds_left(const VideoProgress& progress, double now) {
  if (progress.phase < VideoPhase::encoding_prompt) return std::nullopt;  // None of those knows its end.
  if (!phase_start_ || phase_start_->phase != progress.phase || phase_start_->part != progress.part) {
    phase_start_ = progress;
    phase_started_ = now;
  }
  const double seconds = now - phase_started_, done = progress.done - phase_start_->done;
  const double gained = progress.fraction - phase_start_->fraction;
  const bool seen_enough = done > 0 && seconds >= 0.5;
  if (seen_enough && is_stage(progress.phase) && gained > 0) whole_seconds_ = seconds / gained;
  const bool ending = progress.phase >= VideoPhase::decoding_frames && progress.part + 1 == progress.parts;
  if (seen_enough && (ending || !whole_seconds_)) return seconds / done * (progress.total - progress.done);
  if (!whole_seconds_) return std::nullopt;
  return *whole_seconds_ * (1 - progress.fraction);
}

}  // namespace kinevox
