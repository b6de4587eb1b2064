// One stage of sampling: noise both tracks, then take them down a list of sigmas. It computes in float32.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "models/ltx/transformer/guidance.h"

namespace kinevox::ltx {

// Gives the next standard normal values, as float32 on any device. The picture draws before the sound.
using NoiseSource = std::function<Tensor(const Shape& shape)>;

NoiseSource noise_from(Random random);

enum class StepRule {
  euler,
  ancestral,  // Steps further than the next sigma, and returns to it with fresh noise.
};

struct Schedule {
  std::string_view name;      // Of the stage, for errors.
  std::vector<float> sigmas;  // Falling, to 0.
  StepRule rule = StepRule::euler;
  std::optional<Guidance> guidance;
};

// Called at the start and after each block, with `done` counting whole steps and the part of the present one. It may
// throw, to cancel.
using StepProgress = std::function<void(double done, int steps)>;

// `text` holds the prompt's embeddings. The picture is checked after each step. The sound is left to whoever decodes
// it: if it fails before the last block it takes the picture with it, and if not, the picture is worth having.
Both<Track> sample_stage(const Transformer& transformer, Both<Track> tracks, const Both<Tensor>& text,
                         const Schedule& schedule, const NoiseSource& noise, const StepProgress& progress = {});

}  // namespace kinevox::ltx
