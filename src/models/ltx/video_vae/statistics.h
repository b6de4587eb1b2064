#pragma once

#include "models/ltx/video_vae/config.h"
#include "tensor/ops.h"

namespace kinevox::ltx {

// The transformer sees each latent channel at mean 0 and deviation 1; the autoencoder and the upscaler see it as it is.
class LatentStatistics {
 public:
  explicit LatentStatistics(const VideoVaeConfig& config)
      : mean_(read(config, "mean-of-means")), deviation_(read(config, "std-of-means")), dtype_(config.root.dtype()) {}

  // Over [..., 128] of any floating-point type. They compute in float32, and give the weights' compute type.
  Tensor normalize(const Tensor& latent) const { return cast((latent - mean_) / deviation_, dtype_); }
  Tensor denormalize(const Tensor& latent) const { return cast(latent * deviation_ + mean_, dtype_); }

 private:
  static Tensor read(const VideoVaeConfig& config, std::string_view name) {
    return (config.root / "per_channel_statistics").with(DType::f32).tensor(name, {kLatentChannels});
  }

  Tensor mean_, deviation_;
  DType dtype_;
};

}  // namespace kinevox::ltx
