// LTX-2's one pipeline, from the prompt's embeddings and whatever else is given to sound and frames.
#pragma once

#include <functional>

#include "models/ltx/clip_job.h"
#include "models/ltx/parts.h"

namespace kinevox::ltx {

// In the order of running. A clip has either the two stages with the upscaler, or `only_stage`.
enum class ClipPhase {
  encoding_images,
  encoding_source,  // Footage, sound and a control video.
  first_stage,
  upscaling,
  second_stage,
  only_stage,
  decoding_sound,
  decoding_frames
};

// Each may throw, to cancel. What `preview`, `sound` or `frames` would get is not decoded if that one is empty.
struct ClipSink {
  // Called as each phase begins and as it goes. The totals are images, steps, or else 1; `done` may be fractional.
  std::function<void(ClipPhase phase, double done, int total)> progress;

  // One frame [1, height / 2, width / 2, 3] from the middle of the clip, after the first of two stages.
  std::function<void(const Tensor& frame)> preview;

  // Float32 [samples, 2] in [−1, 1], at 48 kHz. It may end up to 50 ms before the frames do. One of these two is
  // called, once, before the first frames.
  std::function<void(const Tensor& samples)> sound;
  std::function<void(const Error& error)> sound_failed;

  // In order, as [some frames, height, width, 3] on the device. Colours are about −1 to 1: see to_pixels().
  std::function<void(const Tensor& frames)> frames;
};

// Values that are not finite are a generation_failed error, which names the stage that made them.
void make_clip(const Parts& parts, const ClipJob& job, const ClipSink& sink);

}  // namespace kinevox::ltx
