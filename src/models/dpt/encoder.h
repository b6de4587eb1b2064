// A picture to four maps of features: two from the convolutional backbone, and two from the vision transformer that
// takes the backbone's last map as its tokens.
#pragma once

#include <vector>

#include "models/dpt/backbone.h"
#include "models/dpt/conv.h"
#include "nn/linear.h"
#include "nn/norm.h"

namespace kinevox::dpt {

class Encoder {
 public:
  // `w` is the checkpoint's root.
  Encoder(const Weights& w, const DepthConfig& c);

  // [1, side, side, 3] to maps at a 4th, an 8th, a 16th and a 32nd of that size.
  std::vector<Tensor> operator()(const Tensor& pixels) const;

 private:
  struct Layer {
    Layer(const Weights& w, const DepthConfig& c);
    Tensor operator()(const Tensor& x) const;

    LayerNorm attention_norm, mlp_norm;
    Linear q, k, v, out, up, down;
    int heads;
  };

  // Tokens back to a map, each mixed with the class token.
  struct Readout {
    Readout(const Weights& stage, int index, const DepthConfig& c);
    Tensor operator()(const Tensor& tokens, std::int64_t side) const;

    Linear mix;
    Conv2d projection;
  };

  Backbone backbone_;
  Conv2d embedding_;
  Tensor class_token_, positions_;
  std::vector<Layer> layers_;
  int first_tap_;  // The second is the last layer.
  Readout first_, second_;
  Conv2d halve_;
};

}  // namespace kinevox::dpt
