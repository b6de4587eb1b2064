// The encoder's four maps to depth. From the coarsest on, each is fused with what came before, and doubled in size.
#pragma once

#include <optional>
#include <vector>

#include "models/dpt/config.h"
#include "models/dpt/conv.h"

namespace kinevox::dpt {

class Decoder {
 public:
  // `w` is the checkpoint's root.
  Decoder(const Weights& w, const DepthConfig& c);

  // To [1, side, side, 1].
  Tensor operator()(const std::vector<Tensor>& maps) const;

 private:
  struct Residual {
    Residual(const Weights& w, int width);
    Tensor operator()(const Tensor& x) const;

    Conv2d first, second;
  };

  struct Stage {
    Conv2d entry;
    std::optional<Residual> lateral;  // The coarsest map has nothing to be added to.
    Residual refine;
    Conv2d exit;
  };

  std::vector<Stage> stages_;
  Conv2d narrow_, hidden_, out_;
};

}  // namespace kinevox::dpt
