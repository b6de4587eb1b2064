// The picture or the sound as it is being denoised. All conditioning is said in these terms: a token's mask is how
// far it is generated, and for the rest it is held to its clean value.
#pragma once

#include <vector>

#include "models/ltx/transformer/positions.h"
#include "tensor/tensor.h"

namespace kinevox::ltx {

struct Track {
  Tensor latent;            // Float32 [tokens, channels].
  Tensor clean;             // Likewise.
  std::vector<float> mask;  // For each token, from 0 (given) to 1 (generated).
  Positions positions;
  int first_frame_tokens = 0;  // Of a picture. They stand for a single frame, which LTX-2.5 is told.
  bool frozen = false;         // All of it is given, and the transformer is told that its sigma is 0.
};

// Of [frames, height, width, channels].
LatentGrid grid_of(const Tensor& latent);

// Tracks that are generated throughout, from [frames, height, width, channels] and from [tokens, channels].
Track video_track(const Tensor& latent, double fps);
Track audio_track(const Tensor& latent);

void freeze(Track& track);

// An image that the clip is to show.
struct Keyframe {
  Tensor latent;       // [1, height, width, channels]
  int frame = 0;       // Of the clip, not of its latent.
  float strength = 1;  // From 0 to 1.
};

// Frame 0 has a latent frame to itself, and holds that. Any other is appended as more tokens, for the clip to follow.
void add_keyframe(Track& video, const Keyframe& keyframe, double fps);

// A video that an IC-LoRA has the clip follow.
struct Reference {
  Tensor latent;  // [frames, height, width, channels]
  ReferenceScale scale;
  float strength = 1;  // From 0 to 1.
};

// Appends it as more tokens, each placed where the part of the clip is that it stands for.
void add_reference(Track& video, const Reference& reference, double fps);

// The latent [frames, height, width, channels], without what was appended.
Tensor video_latent(const Track& video, const LatentGrid& grid);

// The mask as [tokens, 1], beside the latent.
Tensor mask_column(const Track& track);

// `x` where the track is generated, and its clean value where it is given.
Tensor hold_given(const Track& track, const Tensor& x);

// Takes the latent `sigma` of the way to `noise`, where it is generated.
void add_noise(Track& track, const Tensor& noise, float sigma);

}  // namespace kinevox::ltx
