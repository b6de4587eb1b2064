#include "nn/conv.h"

#include "tensor/ops.h"

namespace kinevox {
namespace {

Tensor bias_of(const Weights& w, const ConvSpec& spec) { return spec.bias ? w.tensor("bias", {spec.out}) : Tensor(); }

// [out, taps, in]
Tensor conv_weight(const Weights& w, const ConvSpec& spec) {
  const Shape channels_first = {spec.out, spec.in, spec.taps};
  const Shape channels_last = {spec.out, spec.taps, spec.in};
  if (channels_last != channels_first && w.shape("weight") == channels_last) return w.stored("weight", channels_last);
  return transpose(w.stored("weight", channels_first), 1, 2);
}

// Output t · stride + phase is Σⱼ x[t − j] · weight[j · stride + phase]. So each phase of each channel is an output of
// an ordinary convolution, whose taps run from the oldest step: [stride · out, steps, in].
Tensor phased_weight(const Weights& w, const ConvSpec& spec) {
  const int steps = (spec.taps + spec.stride - 1) / spec.stride;
  Tensor weight = w.stored("weight", {spec.in, spec.out, spec.taps});
  if (steps * spec.stride > spec.taps) weight = pad(weight, 2, 0, steps * spec.stride - spec.taps);
  weight = flip(reshape(weight, {spec.in, spec.out, steps, spec.stride}), 2);
  return reshape(transpose(weight, 0, 3), {spec.stride * spec.out, steps, spec.in});
}

ConvWeight laid_out(const Tensor& weight, const ConvSpec& spec, Device device) {
  return spec.half ? ConvWeight(HalfMatrix(weight, device)) : ConvWeight(Matrix(weight, device));
}

Tensor convolve(const Tensor& x, const ConvWeight& weight, const Window& window, const Fusion& fusion) {
  if (const auto* half = std::get_if<HalfMatrix>(&weight)) return half->convolve(x, window, fusion);
  return conv1d(x, std::get<Matrix>(weight), window, fusion);
}

}  // namespace

Conv1d::Conv1d(const Weights& w, const ConvSpec& spec)
    : spec_(spec), weight_(laid_out(conv_weight(w, spec), spec, w.device())), bias_(bias_of(w, spec)) {}

Tensor Conv1d::run(const Tensor& x, int padding, Fusion fusion) const {
  fusion.bias = bias_;
  const Window window{.stride = spec_.stride,
                      .dilation = spec_.dilation,
                      .pad_before = padding / 2,
                      .pad_after = padding - padding / 2};
  return convolve(x, weight_, window, fusion);
}

Tensor Conv1d::operator()(const Tensor& x, const Fusion& fusion) const { return run(x, 0, fusion); }

Tensor Conv1d::centred(const Tensor& x, const Fusion& fusion) const { return run(x, reach(), fusion); }

ConvTranspose1d::ConvTranspose1d(const Weights& w, const ConvSpec& spec)
    : spec_(spec),
      weight_(laid_out(phased_weight(w, spec), spec, w.device())),
      bias_(spec.bias ? concat(std::vector(spec.stride, bias_of(w, spec)), 0) : Tensor()) {}

Tensor ConvTranspose1d::run(const Tensor& x, int padding, Fusion fusion) const {
  fusion.bias = bias_;
  return reshape(convolve(x, weight_, {.pad_before = padding, .pad_after = padding}, fusion), {-1, spec_.out});
}

Tensor ConvTranspose1d::operator()(const Tensor& x, const Fusion& fusion) const { return run(x, 0, fusion); }

Tensor ConvTranspose1d::centred(const Tensor& x, const Fusion& fusion) const {
  const int trimmed = (spec_.taps - spec_.stride) / 2;
  return slice(run(x, reach(), fusion), 0, trimmed, trimmed + x.size(0) * spec_.stride);
}

DepthwiseConv1d::DepthwiseConv1d(const Weights& w, int channels, int taps, int dilation)
    : weight_(reshape(w.tensor("weight", {channels, 1, taps}), {channels, taps})),
      bias_(w.tensor("bias", {channels})),
      dilation_(dilation) {}

Tensor DepthwiseConv1d::operator()(const Tensor& x) const { return depthwise_conv1d(x, weight_, bias_, dilation_); }

Tensor DepthwiseConv1d::centred(const Tensor& x) const {
  return (*this)(pad(x, 0, reach() / 2, reach() - reach() / 2));
}

Tensor ConvHistory::extend(const Tensor& x, int reach) {
  if (reach == 0) return x;
  Tensor extended = tail_ ? concat({tail_, x}, 0) : pad(x, 0, reach, 0);
  tail_ = compact(slice(extended, 0, x.size(0), extended.size(0)));
  return extended;
}

}  // namespace kinevox
