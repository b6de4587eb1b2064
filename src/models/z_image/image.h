// A whole image, from a prompt's tokens and perhaps a picture to start from. The parts run in turn, and each gives its
// memory back unless the plan keeps it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "models/z_image/checkpoint.h"

namespace kinevox::z_image {

class PromptEncoder;
class Transformer;

struct ImageJob {
  std::vector<int> ids;  // Of the prompt in its chat template.
  Size size;             // On the grid.
  int steps = 0;
  Tensor picture;         // To start from, [height, width, 3] from −1 to 1. It may be absent.
  int skipped_steps = 0;  // Those that it stands in for.
  std::uint64_t seed = 0;
  ImagePlan plan;
};

// What one image leaves for the next of the same checkpoint.
struct WarmParts {
  std::shared_ptr<const Transformer> transformer;
  std::shared_ptr<const PromptEncoder> prompt_encoder;
  std::vector<int> ids;  // The last prompt,
  Tensor caption;        // and what was made of it, on the host.
};

// Gives [height, width, 3] from about −1 to 1, on the device. `progress` may throw, to cancel.
Tensor make_image(const Checkpoint& checkpoint, const ImageJob& job, WarmParts& warm,
                  const std::function<void(const VideoProgress&)>& progress);

}  // namespace kinevox::z_image
