#include "models/vits/flow.h"

namespace kinevox::vits {

WaveNet::WaveNet(const Weights& w, int width, int speaker_width)
    : width_(width),
      depth_(count_layers(w / "in_layers")),
      speaker_offsets_(w / "cond_layer", speaker_width, depth_ * 2 * width) {
  for (int i = 0; i < depth_; ++i) {
    const int out = i + 1 < depth_ ? 2 * width : width;
    layers_.push_back({.gates = load_conv(w / "in_layers" / i, width, 2 * width),
                       .residual_and_skip = {w / "res_skip_layers" / i, {.in = width, .out = out}}});
  }
}

Tensor WaveNet::operator()(Tensor x, const Tensor& speaker) const {
  const auto first_half = [&](const Tensor& y) { return slice(y, 1, 0, width_); };
  const auto second_half = [&](const Tensor& y) { return slice(y, 1, y.size(1) - width_, y.size(1)); };
  const Tensor offsets = speaker_offsets_(speaker);
  Tensor skips;
  for (int i = 0; i < depth_; ++i) {
    Tensor gates = layers_[i].gates.centred(x);
    if (offsets) gates = gates + slice(offsets, 1, i * 2 * width_, (i + 1) * 2 * width_);
    const Tensor y = layers_[i].residual_and_skip(tanh(first_half(gates)) * sigmoid(second_half(gates)));
    if (i + 1 < depth_) x = x + first_half(y);
    skips = skips ? skips + second_half(y) : second_half(y);
  }
  return skips;
}

Flow::Flow(const Weights& w, int latent, int speaker_width) : half_(latent / 2) {
  for (const int i : {6, 4, 2, 0}) {  // The odd places hold flips.
    const Weights coupling = w / "flows" / i;
    const int width = axis_size(coupling / "pre", "weight", 0);
    couplings_.push_back({.pre = {coupling / "pre", {.in = half_, .out = width}},
                          .network = {coupling / "enc", width, speaker_width},
                          .post = {coupling / "post", {.in = width, .out = latent - half_}}});
  }
}

Tensor Flow::operator()(Tensor z, const Tensor& speaker) const {
  for (const Coupling& coupling : couplings_) {
    z = flip(z, 1);
    const Tensor kept = slice(z, 1, 0, half_);
    const Tensor shift = coupling.post(coupling.network(coupling.pre(kept), speaker));
    z = concat({kept, slice(z, 1, half_, z.size(1)) - shift}, 1);
  }
  return z;
}

}  // namespace kinevox::vits
