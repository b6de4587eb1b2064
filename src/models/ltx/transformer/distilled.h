// The distilled models' sampler, which needs no guidance: eight steps at half the size, the latent upscaler, and three
// steps at full size.
#pragma once

#include <functional>
#include <vector>

#include "models/ltx/transformer/sampler.h"

namespace kinevox::ltx {

struct ClipShape {
  int frames = 0;  // 8k+1
  int height = 0;  // In pixels, a multiple of 64.
  int width = 0;   // Likewise.
  double fps = 0;
};

struct DistilledStage {
  std::vector<Keyframe> keyframes;  // Encoded at this stage's size.
  StepProgress progress;
};

struct DistilledJob {
  ClipShape shape;
  Both<Tensor> text;  // The prompt's embeddings, [tokens, width].
  DistilledStage first, second;
  std::function<Tensor(const Tensor& latent)> upscale;  // Doubles the height and the width of a float32 latent.
  NoiseSource noise;
};

// Float32 latents: [frames, height, width, channels] of the picture, and [tokens, channels] of the sound.
Both<Tensor> sample_distilled(const Transformer& transformer, const DistilledJob& job);

}  // namespace kinevox::ltx
