// LTX-2's whole distilled pipeline, from the prompt's embeddings and any images to sound and frames.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/ltx/parts.h"
#include "models/ltx/transformer/distilled.h"
#include "models/ltx/video_vae/tiling.h"

namespace kinevox::ltx {

struct ClipImage {
  // Float32 [1, height, width, 3] in [−1, 1], on any device. Each stage has its own, resized from the original.
  Tensor half_size, full_size;
  int frame = 0;
  float strength = 1;
};

struct ClipJob {
  ClipShape shape;
  Both<Tensor> text;  // The prompt's embeddings [tokens, width], on any device.
  std::vector<ClipImage> images;
  NoiseSource noise;             // As a rule, noise_from(Random(seed)).
  std::optional<Tiling> tiling;  // Of the video decoder.
};

// In the order of running.
enum class ClipPhase { encoding_images, first_stage, upscaling, second_stage, decoding_sound, decoding_frames };

// Each may throw, to cancel. One of `sound` and `sound_failed` is called, once, before the first frames.
struct ClipSink {
  // Called as each phase begins and as it goes. The totals are images, steps, or else 1; `done` may be fractional.
  std::function<void(ClipPhase phase, double done, int total)> progress;

  // Float32 [samples, 2] in [−1, 1], at 48 kHz. It may end up to 50 ms before the frames do.
  std::function<void(const Tensor& samples)> sound;
  std::function<void(const Error& error)> sound_failed;

  // In order, as [some frames, height, width, 3] on the device. Colours are about −1 to 1: see to_pixels().
  std::function<void(const Tensor& frames)> frames;
};

// Values that are not finite are a generation_failed error, which names the stage that made them.
void make_clip(const Parts& parts, const ClipJob& job, const ClipSink& sink);

}  // namespace kinevox::ltx
