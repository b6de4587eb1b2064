// Layers whose sizes come from their own weights, since a Piper voice has no other record of its architecture.
#pragma once

#include <optional>
#include <string_view>

#include "nn/conv.h"
#include "nn/norm.h"

namespace kinevox::vits {

// The size of one axis of the tensor `name`.
int axis_size(const Weights& w, std::string_view name, int axis);

// Whether there is any trace of a convolution here. So a damaged one is reported, and not taken for the end of a list.
bool has_conv(const Weights& w);

// How many of the layers w/0, w/1, ... there are, going by the convolution `conv` in each, or by the layer itself. The
// first counts even if it is missing, so that loading it says so.
int count_layers(const Weights& w, std::string_view conv = "");

// The convolutions here are meant to be run centred.
Conv1d load_conv(const Weights& w, int in, int out, bool bias = true);
DepthwiseConv1d load_depthwise_conv(const Weights& w, int channels);
ConvSpec upsampler_spec(const Weights& w, int in);

LayerNorm load_norm(const Weights& w, int width);

// How a speaker's embedding enters a part of the network: as a learned offset of every step.
class SpeakerOffset {
 public:
  // A voice of one speaker has a `speaker_width` of 0, and no weights here.
  SpeakerOffset(const Weights& w, int speaker_width, int width);

  // The offset [1, width] for `speaker` [1, speaker_width]. With one speaker, both are absent.
  Tensor operator()(const Tensor& speaker) const { return project_ ? (*project_)(speaker) : Tensor(); }

  Tensor add_to(const Tensor& x, const Tensor& speaker) const { return project_ ? x + (*project_)(speaker) : x; }

 private:
  std::optional<Conv1d> project_;
};

}  // namespace kinevox::vits
