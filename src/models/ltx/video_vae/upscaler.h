// Doubles a latent's height and width between the two stages of sampling.
//
// Its norms span the whole clip, so it runs at once. Besides its weights, it holds about 20 kB for each cell of the
// result.
#pragma once

#include <vector>

#include "models/ltx/video_vae/statistics.h"
#include "tensor/volume.h"

namespace kinevox::ltx {

class Upscaler {
 public:
  // `file` is the root of a spatial ×2 upscaler; other kinds are refused by name. Depth and width follow its tensors.
  Upscaler(const Weights& file, LatentStatistics statistics);

  // Normalised [frames, h, w, 128] to normalised [frames, 2h, 2w, 128].
  Tensor operator()(const Tensor& latent) const;

 private:
  class NormedConv {
   public:
    NormedConv(const Weights& conv, const Weights& norm, int in, int out);
    Tensor operator()(const Tensor& x) const;

   private:
    Filter filter_;
    Tensor weight_, bias_;
  };

  struct ResBlock {
    NormedConv first, second;

    Tensor operator()(const Tensor& x) const { return silu(x + second(silu(first(x)))); }
  };

  static std::vector<ResBlock> read_blocks(const Weights& w, int width);

  LatentStatistics statistics_;
  int width_;
  NormedConv entry_;
  std::vector<ResBlock> before_, after_;
  Filter grow_, exit_;
};

}  // namespace kinevox::ltx
