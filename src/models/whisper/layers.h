// What the encoder and the decoder share. Whisper was trained in float16, so its products need be no finer.
#pragma once

#include <initializer_list>
#include <string_view>

#include "models/whisper/config.h"
#include "nn/norm.h"
#include "tensor/half.h"

namespace kinevox::whisper {

inline constexpr float kEps = 1e-5F;

// Linear layers that read the same input, with their outputs side by side. All have a bias but k_proj.
class Projection {
 public:
  Projection(const Weights& w, std::initializer_list<std::string_view> layers, int in, int out);

  Tensor operator()(const Tensor& x, HalfFusion fusion = {}) const;

 private:
  HalfMatrix weight_;
  Tensor bias_;
};

// The last part of a layer, with its norm and its residual.
class Mlp {
 public:
  Mlp(const Weights& layer, const StackConfig& c);

  Tensor operator()(const Tensor& x) const { return down_(up_(norm_(x), {.gelu = true}), {.residual = x}); }

 private:
  LayerNorm norm_;
  Projection up_, down_;
};

// Part `index` of a projection's outputs.
inline Tensor part(const Tensor& x, std::int64_t index, std::int64_t width) {
  return slice(x, 1, index * width, (index + 1) * width);
}

}  // namespace kinevox::whisper
