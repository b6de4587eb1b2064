// The first three stages of BiT (Kolesnikov et al., 2020): a ResNet with standardised weights and group norms.
#pragma once

#include <optional>
#include <vector>

#include "models/dpt/config.h"
#include "tensor/volume.h"
#include "weights/weights.h"

namespace kinevox::dpt {

class Backbone {
 public:
  Backbone(const Weights& w, const BackboneConfig& c);

  // [1, height, width, 3] to each stage's features, at a quarter, an eighth and a sixteenth of that size.
  std::vector<Tensor> operator()(const Tensor& pixels) const;

 private:
  class NormedConv {
   public:
    struct Spec {
      int in, out;
      int side = 1, stride = 1;
    };

    NormedConv(const Weights& conv, const Weights& norm, const Spec& spec, int groups);
    Tensor operator()(const Tensor& x) const;

   private:
    Spec spec_;
    int groups_;
    Filter filter_;
    Tensor weight_, bias_;
  };

  struct Bottleneck {
    NormedConv narrow, middle, widen;
    std::optional<NormedConv> shortcut;  // In a stage's first block.
  };

  NormedConv stem_;
  std::vector<std::vector<Bottleneck>> stages_;
};

}  // namespace kinevox::dpt
