// Latents to frames.
//
// A convolution sees only one frame to either side. So frames go through the layers a few at a time, and each layer
// remembers its last two. The result is that of decoding the clip at once and nothing is computed twice, yet the first
// frames come out early and memory does not grow with the length.
//
// Besides the weights and the latent, the published decoder holds at most about 900 values of the compute type for each
// pixel of one frame: in bf16, 0.8 GB at 896×512 and 3.8 GB at 1920×1088. A clip of under 90 frames does not fill the
// layers, and needs about 250 + 7 · frames.
#pragma once

#include <functional>
#include <vector>

#include "models/ltx/video_vae/statistics.h"

namespace kinevox::ltx {

// Is given the clip in order, as [some frames, height, width, 3] in the compute type. Colours are about −1 to 1, and
// are not clamped.
using FrameSink = std::function<void(const Tensor& frames)>;

// Is told the share of the arithmetic that is done, from 0 to 1. It may throw.
using DecodeProgress = std::function<void(double share)>;

class VideoDecoder {
 public:
  explicit VideoDecoder(const VideoVaeConfig& config);

  // The normalised latent [k + 1, h, w, 128] makes 8k + 1 frames of 32h × 32w.
  void decode(const Tensor& latent, const FrameSink& sink, const DecodeProgress& progress) const;

 private:
  struct Layer {
    // Takes the next frames, and gives those that they complete, if any. A copy has a memory of its own.
    std::function<Tensor(Tensor frames, bool last)> step;
    Scale scale;        // Of its output against its input.
    std::int64_t work;  // Products for each cell of its input and each tap.
  };

  class Run;

  LatentStatistics statistics_;
  std::vector<Layer> layers_;
};

}  // namespace kinevox::ltx
