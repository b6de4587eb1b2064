#include "models/vits/layers.h"

namespace kinevox::vits {
namespace {

int hyperparameter(const Weights& w, std::string_view name) {
  return static_cast<int>(to_floats(w.stored(name, {1})).front());
}

// The taps of a convolution that keeps the length.
int centred_taps(const Weights& w) {
  const int taps = axis_size(w, "weight", 2);
  if (taps % 2 == 0) throw w.unfit("weight", "with an even number of taps");
  if (hyperparameter(w, "stride") != 1) throw w.unfit("stride", "other than 1");
  return taps;
}

}  // namespace

int axis_size(const Weights& w, std::string_view name, int axis) {
  const Shape shape = w.shape(name);
  if (axis >= std::ssize(shape)) throw w.unfit(name, "with too few axes");
  return static_cast<int>(shape[axis]);
}

bool has_conv(const Weights& w) { return w.has("weight") || w.has("bias") || w.has("stride"); }

int count_layers(const Weights& w, std::string_view conv) {
  int count = 1;
  while (has_conv(w / count / conv)) ++count;
  return count;
}

Conv1d load_conv(const Weights& w, int in, int out, bool bias) {
  return {w, {.in = in, .out = out, .taps = centred_taps(w), .dilation = hyperparameter(w, "dilation"), .bias = bias}};
}

DepthwiseConv1d load_depthwise_conv(const Weights& w, int channels) {
  return {w, channels, centred_taps(w), hyperparameter(w, "dilation")};
}

ConvSpec upsampler_spec(const Weights& w, int in) {
  const int taps = axis_size(w, "weight", 2);
  const int stride = hyperparameter(w, "stride");
  if (taps < stride || (taps - stride) % 2 != 0) throw w.unfit("stride", "that does not suit the layer's taps");
  if (hyperparameter(w, "dilation") != 1) throw w.unfit("dilation", "other than 1");
  return {.in = in, .out = axis_size(w, "weight", 1), .taps = taps, .stride = stride};
}

LayerNorm load_norm(const Weights& w, int width) { return {w, width, /*eps=*/1e-5F, "gamma", "beta"}; }

SpeakerOffset::SpeakerOffset(const Weights& w, int speaker_width, int width) {
  if (speaker_width == 0 && has_conv(w)) throw w.unfit("weight", "for speakers, but no emb_g.weight");
  if (speaker_width > 0) project_.emplace(w, ConvSpec{.in = speaker_width, .out = width});
}

}  // namespace kinevox::vits
