// What a clip is made from. Each of LTX-2's pipelines is one way to fill in a ClipJob:
//
//   text or images to video   nothing more, or `images`
//   audio to video            `source.sound`
//   retake                    `source.picture`, any sound, and a span in `source.anew` for each track that changes
//   extend                    the same, with a source shorter than the clip and spans over the rest
//   IC-LoRA                   `control`
//   the guided model          `guidance`, with any of the above
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "models/ltx/transformer/sampler.h"
#include "models/ltx/video_vae/encoder.h"
#include "models/ltx/video_vae/tiling.h"

namespace kinevox::ltx {

struct ClipShape {
  int frames = 0;  // 8k+1
  int height = 0;  // In pixels: a multiple of 64, or of 32 in one stage.
  int width = 0;   // Likewise.
  double fps = 0;
};

struct ClipImage {
  // Float32 [1, height, width, 3] in [−1, 1], on any device. Each stage has its own, resized from the original.
  Tensor half_size, full_size;
  int frame = 0;
  float strength = 1;
};

// Footage or a recording that the clip keeps, but for the spans in `anew`. A track that it lacks is generated whole.
// With a picture the clip takes one stage at its full size, and without one the usual two.
struct ClipSource {
  int first = 0;        // The frame of the clip at which it begins, a multiple of 8.
  int frames = 0;       // 8k+1. `anew` should cover what it leaves of the clip.
  FrameSource picture;  // At the clip's size, counted from the source's own first frame.
  Tensor sound;         // Float32 [samples, 2] at 16 kHz, from that frame on. Its latent is cut or padded to `frames`.
  Both<std::optional<TimeSpan>> anew;  // In the clip's time. A track with none is frozen.
};

// A video whose structure the first stage follows. Its frames are asked for one at a time, some perhaps not at
// all.
struct ClipControl {
  FrameSource picture;   // At that stage's size, divided by `scale.space`, and at the clip's rate.
  int frames = 0;        // That it has. Those past the clip's end or past a whole latent frame are not read.
  ReferenceScale scale;  // From the LoRA's metadata. That stage's sides are multiples of 32 · `scale.space`.
  float strength = 1;
  Loras loras;  // The IC-LoRA, for the first stage alone.
};

struct ClipGuidance {
  int steps = 30;
  Guidance mix;          // With the negative prompt's embeddings.
  Loras distilled_lora;  // For the second stage alone.
};

struct ClipJob {
  ClipShape shape;
  Both<Tensor> text;  // The prompt's embeddings [tokens, width], on any device.
  std::vector<ClipImage> images;
  ClipSource source;
  std::optional<ClipControl> control;
  std::optional<ClipGuidance> guidance;  // For a guided transformer, and only for one.
  Loras loras;                           // For every stage.
  std::int64_t resident_lora_bytes = std::numeric_limits<std::int64_t>::max();  // As in LoraStack::set().
  NoiseSource noise;                                                            // As a rule, noise_from(Random(seed)).
  std::optional<Tiling> tiling;                                                 // Of the video decoder.
  bool one_stage = false;                                                       // Even with no source's picture.

  bool takes_one_stage() const { return one_stage || source.picture; }
};

}  // namespace kinevox::ltx
