#pragma once

#include <vector>

#include "models/vits/layers.h"

namespace kinevox::vits {

// The paper's dilated and depth-separable convolutions (DDSConv), between two projections.
class SeparableConvs {
 public:
  SeparableConvs(const Weights& w, int in, int width, int out);

  // [time, in] to [time, out]. `condition`, if there is one, is added after the first projection.
  Tensor operator()(const Tensor& x, const Tensor& condition) const;

 private:
  struct Layer {
    DepthwiseConv1d depthwise;
    LayerNorm depthwise_norm;
    Conv1d pointwise;
    LayerNorm pointwise_norm;
  };

  Conv1d pre_;
  std::vector<Layer> layers_;
  Conv1d project_;
};

// The stochastic duration predictor: a normalising flow over two channels, run backwards from noise.
class DurationPredictor {
 public:
  DurationPredictor(const Weights& w, int width, int speaker_width);

  // The logarithm of each phoneme's duration in frames, from the text encoder's `hidden` [time, width] and two rows of
  // `noise`, [2 · time].
  std::vector<float> operator()(const Tensor& hidden, const Tensor& speaker, std::span<const float> noise) const;

 private:
  int width_;
  SpeakerOffset speaker_offset_;
  SeparableConvs context_;
  std::vector<SeparableConvs> couplings_;  // In the order in which they are undone. Each gives a spline's parameters.
  float shift_, log_scale_;
};

}  // namespace kinevox::vits
