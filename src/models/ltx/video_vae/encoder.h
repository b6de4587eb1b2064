// Pixels to latents. The encoder is causal, so a picture encodes as the first frame of any clip would.
//
// Besides its weights, it holds about 64 values of the compute type for each pixel of a picture, and 32 for each pixel
// of a further frame.
#pragma once

#include <functional>
#include <vector>

#include "models/ltx/video_vae/statistics.h"

namespace kinevox::ltx {

class VideoEncoder {
 public:
  explicit VideoEncoder(const VideoVaeConfig& config);

  // [8k + 1, 32h, 32w, 3] in [−1, 1] to the normalised latent [k + 1, h, w, 128]: the distribution's mean, not a
  // sample.
  Tensor operator()(const Tensor& pixels) const;

 private:
  LatentStatistics statistics_;
  DType dtype_;
  std::vector<std::function<Tensor(const Tensor&)>> layers_;
};

}  // namespace kinevox::ltx
