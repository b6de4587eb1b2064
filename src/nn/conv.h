// One-dimensional convolutions over [time, channels], from weights in PyTorch's layouts.
#pragma once

#include <utility>
#include <variant>

#include "tensor/half.h"
#include "tensor/matrix.h"
#include "weights/weights.h"

namespace kinevox {

struct ConvSpec {
  int in;
  int out;
  int taps = 1;
  int stride = 1;
  int dilation = 1;
  bool bias = true;
  bool half = false;  // Whether products to the precision of float16 will do.
};

using ConvWeight = std::variant<Matrix, HalfMatrix>;

class Conv1d {
 public:
  // The weight is [out, in, taps], or [out, taps, in] as MLX stores it. The stored shape decides, and PyTorch's layout
  // wins when both fit.
  Conv1d(const Weights& w, const ConvSpec& spec);

  // With no padding, so the result is reach() shorter.
  Tensor operator()(const Tensor& x, const Fusion& fusion = {}) const;

  // Padded with zeros on both sides, to keep the length.
  Tensor centred(const Tensor& x, const Fusion& fusion = {}) const;

  // How many earlier inputs an output depends on.
  int reach() const { return spec_.dilation * (spec_.taps - 1); }

 private:
  Tensor run(const Tensor& x, int padding, Fusion fusion) const;

  ConvSpec spec_;
  ConvWeight weight_;
  Tensor bias_;
};

// An upsampling convolution, run as an ordinary one that makes `stride` outputs from each step.
class ConvTranspose1d {
 public:
  // The weight is [in, out, taps]. There is no dilation.
  ConvTranspose1d(const Weights& w, const ConvSpec& spec);

  // Takes reach() steps of history before the input proper, and gives `stride` outputs for each step of that.
  Tensor operator()(const Tensor& x, const Fusion& fusion = {}) const;

  // PyTorch's result with a padding of (taps − stride) / 2: `stride` times the length.
  Tensor centred(const Tensor& x, const Fusion& fusion = {}) const;

  int reach() const { return (spec_.taps - 1) / spec_.stride; }

 private:
  Tensor run(const Tensor& x, int padding, Fusion fusion) const;

  ConvSpec spec_;
  ConvWeight weight_;
  Tensor bias_;
};

class DepthwiseConv1d {
 public:
  // The weight is [channels, 1, taps].
  DepthwiseConv1d(const Weights& w, int channels, int taps, int dilation = 1);

  Tensor operator()(const Tensor& x) const;
  Tensor centred(const Tensor& x) const;

  int reach() const { return dilation_ * (static_cast<int>(weight_.size(1)) - 1); }

 private:
  Tensor weight_, bias_;
  int dilation_;
};

// What a causal convolution remembers between the pieces of a stream: its last inputs, and zeros before the first.
class ConvHistory {
 public:
  ConvHistory() = default;

  // As a tensor [reach, channels], for a step that is replayed.
  explicit ConvHistory(Tensor tail) : tail_(std::move(tail)) {}
  const Tensor& tail() const { return tail_; }

  // `x` with the `reach` steps before it in front. Remembers the last `reach` steps of that.
  Tensor extend(const Tensor& x, int reach);

 private:
  Tensor tail_;
};

}  // namespace kinevox
