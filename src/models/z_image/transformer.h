// Z-Image's diffusion transformer: the picture's tokens go through a few blocks alone, and then through the others in
// one sequence with the caption's.
#pragma once

#include "models/z_image/block.h"
#include "models/z_image/checkpoint.h"

namespace kinevox::z_image {

// What stays the same at every step.
struct Context {
  Tensor caption;     // From a PromptEncoder.
  Rotation rotation;  // Of the picture's tokens, and then the caption's.
};

class Transformer {
 public:
  // `residency` is that of the joint blocks. Loading and each call tick once for every block.
  Transformer(const Part<TransformerConfig>& part, const Residency& residency, const Tick& tick);

  static int ticks(const TransformerConfig& c) { return c.refiner_layers + c.layers; }

  Context context_for(const Tensor& latent, const Tensor& caption) const;

  // From a latent [height, width, channels] with the share `sigma` of noise, the velocity towards noise. Both are
  // float32.
  Tensor operator()(const Tensor& latent, float sigma, const Context& context, const Tick& tick) const;

 private:
  Tensor embed_time(float sigma) const;

  TransformerConfig config_;
  Linear time_in_, time_out_, embed_, last_scale_, last_;
  Tensor filler_;
  BlockStack<Block> refiner_, blocks_;
};

}  // namespace kinevox::z_image
