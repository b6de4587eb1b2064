// How Gemma 3 sees: SigLIP reads a square picture, and a projector makes tokens of the language model from that.
#pragma once

#include <functional>

#include "base/config.h"
#include "nn/linear.h"
#include "nn/norm.h"
#include "weights/block_stack.h"

namespace kinevox::gemma {

struct VisionConfig {
  int side = 0;  // Of the picture, in pixels.
  int patch = 0;
  int layers = 0;
  int width = 0;
  int feed_forward_width = 0;
  int heads = 0;
  float eps = 0;
  int tokens_a_side = 0;  // That the patches are pooled to.
  int text_width = 0;
};

// From the whole of Gemma 3's config.json.
VisionConfig parse_vision_config(const Config& file);

// Some conversions leave it out.
bool has_vision_tower(const Weights& checkpoint);

class VisionTower {
 public:
  // A picture passes each layer once, so each is read in its turn and dropped.
  VisionTower(const Weights& checkpoint, const VisionConfig& config);

  // Pixels [side, side, 3] from −1 to 1, to [tokens_a_side², text_width]. `after_layer` may throw, to cancel.
  Tensor operator()(const Tensor& pixels, const std::function<void()>& after_layer = {}) const;

 private:
  class Layer {
   public:
    Layer(const Weights& w, const VisionConfig& c);

    Tensor operator()(const Tensor& x) const;

   private:
    LayerNorm before_attention_, before_feed_forward_;
    Linear q_, k_, v_, out_, up_, down_;
    int heads_;
  };

  Tensor embed(const Tensor& pixels) const;
  Tensor project(const Tensor& patches) const;

  VisionConfig config_;
  Weights tower_, projector_;
  BlockStack<Layer> layers_;
};

}  // namespace kinevox::gemma
