// Pixels to latents. The encoder is causal, so a picture encodes as the first frame of any clip would. A clip goes
// through it eight frames at a time, and each convolution remembers its last two. The result is that of encoding the
// clip at once, nothing is computed twice, and memory does not grow with the length.
//
// Besides its weights, the published encoder holds about 64 values of the compute type for each pixel of a picture, and
// at most about 850 for each pixel of one frame of a clip.
#pragma once

#include <functional>
#include <vector>

#include "models/ltx/video_vae/statistics.h"

namespace kinevox::ltx {

// Gives frames of a clip as [count, 32h, 32w, 3] in [−1, 1], on any device. It is asked for each once, in order. It may
// throw, to cancel.
using FrameSource = std::function<Tensor(int first, int count)>;

class VideoEncoder {
 public:
  explicit VideoEncoder(const VideoVaeConfig& config);

  // 8k + 1 frames to the normalised latent [k + 1, h, w, 128]: the distribution's mean, not a sample.
  Tensor operator()(int frames, const FrameSource& source) const;

  // The same for frames that are at hand.
  Tensor operator()(const Tensor& pixels) const;

 private:
  // Takes the next frames. A copy has a memory of its own.
  using Layer = std::function<Tensor(Tensor frames, bool last)>;

  LatentStatistics statistics_;
  DType dtype_;
  Device device_;
  std::vector<Layer> layers_;
};

}  // namespace kinevox::ltx
