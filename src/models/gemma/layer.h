// One layer of Gemma 3 or Gemma 4.
#pragma once

#include <optional>

#include "models/gemma/config.h"
#include "models/gemma/past.h"
#include "nn/linear.h"

namespace kinevox::gemma {

// An RMS norm that is computed, and holds its factors, in float32. Gemma 3 stores them less one.
class Norm {
 public:
  Norm(const Weights& w, int width, const EncoderConfig& c);

  Tensor operator()(const Tensor& x) const;

 private:
  Tensor factors_;
  float eps_;
};

// Turns element i of each head with its element i + head_dim / 2, by the token's position.
class Rope {
 public:
  // For so many positions, from `first` on.
  Rope(const HeadsConfig& c, int tokens, Device device, int first = 0);

  // [tokens, heads, head_dim] in and out.
  Tensor operator()(const Tensor& x) const;

 private:
  Tensor cos_, sin_;  // [tokens, 1, head_dim / 2]
};

class SelfAttention {
 public:
  SelfAttention(const Weights& w, const EncoderConfig& c, const HeadsConfig& kind);

  // [tokens, width] in and out. It is causal. With no `past`, `x` is the whole sequence and no window applies.
  Tensor operator()(const Tensor& x, const Rope& rope, LayerPast* past) const;

 private:
  Linear q_, k_, out_;
  std::optional<Linear> v_;
  Norm q_norm_, k_norm_;
  int heads_, head_dim_;
  float scale_, eps_;
  bool normalizes_values_;
};

class Layer {
 public:
  Layer(const Weights& w, const EncoderConfig& c, const HeadsConfig& kind);

  // [tokens, width] in and out.
  Tensor operator()(const Tensor& x, const Rope& rope, LayerPast* past = nullptr) const;

 private:
  SelfAttention attention_;
  Linear gate_, up_, down_;
  Norm before_attention_, after_attention_, before_feed_forward_, after_feed_forward_;
  Tensor output_scale_;  // [1]; Gemma 4 only.
};

}  // namespace kinevox::gemma
