// What Gemma remembers of the tokens before, so that each new one costs a pass of its own and no more.
#pragma once

#include <vector>

#include "models/gemma/config.h"
#include "tensor/tensor.h"

namespace kinevox::gemma {

// The tokens that stand for a picture, from `first` up to but not including `end`. They all see each other.
struct PictureSpan {
  int first = 0;
  int end = 0;
};

// One layer's keys and values, in float32.
class LayerPast {
 public:
  // A token sees `window` positions, its own among them. `mask` [tokens, tokens] is added to the first call's scores.
  LayerPast(int window, Tensor mask) : window_(window), mask_(std::move(mask)) {}

  // q [tokens, heads, head_dim] and k, v [tokens, kv_heads, head_dim] to [tokens, heads · head_dim]. The first call has
  // the whole prompt, and each later one a single token.
  Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, float scale);

 private:
  int window_;
  Tensor mask_;
  Tensor keys_, values_;  // [kv_heads, positions, head_dim]
};

struct Past {
  // For a prompt of so many tokens, which is yet to be read.
  Past(const EncoderConfig& c, int tokens, PictureSpan picture, Device device);

  std::vector<LayerPast> layers;
  int position = 0;  // Of the next token.
};

}  // namespace kinevox::gemma
