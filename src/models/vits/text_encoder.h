#pragma once

#include <vector>

#include "models/vits/attention.h"
#include "nn/norm.h"

namespace kinevox::vits {

// A post-norm transformer over phonemes, which gives each a normal distribution in the latent space.
class TextEncoder {
 public:
  struct Output {
    Tensor hidden;         // [time, width]
    Tensor mean;           // [time, latent]
    Tensor log_deviation;  // [time, latent]
  };

  explicit TextEncoder(const Weights& w);

  int symbols() const { return symbols_; }
  int width() const { return width_; }
  int latent() const { return latent_; }

  // `ids` is int32 [time], each below symbols().
  Output operator()(const Tensor& ids) const;

 private:
  struct Layer {
    RelativeAttention attention;
    LayerNorm attention_norm;
    Conv1d expand, contract;
    LayerNorm feed_forward_norm;
  };

  int symbols_, width_, latent_;
  Tensor embedding_;
  std::vector<Layer> layers_;
  Conv1d project_;
};

}  // namespace kinevox::vits
