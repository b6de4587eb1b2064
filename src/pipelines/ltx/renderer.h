// Runs the model on one window after another, and tells how far the job has come.
#pragma once

#include <functional>
#include <vector>

#include "base/stopwatch.h"
#include "media/picture.h"
#include "models/ltx/clip.h"
#include "models/ltx/early_load.h"
#include "pipelines/ltx/layout.h"
#include "pipelines/ltx/pipeline.h"
#include "request/video_progress.h"

namespace kinevox::ltx {

// What is empty is not decoded.
struct WindowSink {
  std::function<void(std::vector<float> samples)> sound;  // 48 kHz stereo, before the first frame.
  std::function<void(const Error& error)> sound_failed;
  std::function<void(int frame, Picture picture)> frame;  // The window's own, in order, without the padding.
};

inline Residency residency_of(const VideoPlan& plan) {
  return {.resident = plan.resident_blocks, .pinned = plan.pinned};
}

class Renderer {
 public:
  // `common` is what all windows share: the prompts, the LoRAs and the guidance. The references must outlive this.
  // `early` is null unless the transformer is on its way already.
  Renderer(const PartFiles& files, const Layout& layout, ClipJob common, std::uint64_t seed, VideoMeter& meter,
           const VideoEvents& events, WarmModel& warm, std::unique_ptr<EarlyLoad> early);

  // The job of this part, but for what it is conditioned on.
  ClipJob begin_part(int part);

  void render(const ClipJob& job, const WindowSink& sink);

  void report(VideoPhase phase, double done, int total);

  // Up to now. `prompt` is left for the caller.
  VideoTimings timings();

 private:
  void count_time(VideoPhase next);

  const Layout& layout_;
  ClipJob common_;
  std::uint64_t seed_;
  VideoMeter& meter_;
  const VideoEvents& events_;
  std::unique_ptr<EarlyLoad> early_;
  Parts parts_;
  VideoTimings timings_;
  VideoPhase phase_ = VideoPhase::encoding_images;
  Stopwatch in_phase_;
};

}  // namespace kinevox::ltx
