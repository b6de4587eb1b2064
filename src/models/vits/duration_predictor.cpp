#include "models/vits/duration_predictor.h"

#include <cmath>

#include "models/vits/spline.h"

namespace kinevox::vits {

SeparableConvs::SeparableConvs(const Weights& w, int in, int width, int out)
    : pre_(w / "pre", {.in = in, .out = width}), project_(w / "proj", {.in = width, .out = out}) {
  const Weights convs = w / "convs";
  for (int i = 0, count = count_layers(convs / "convs_sep"); i < count; ++i) {
    layers_.push_back({.depthwise = load_depthwise_conv(convs / "convs_sep" / i, width),
                       .depthwise_norm = load_norm(convs / "norms_1" / i, width),
                       .pointwise = {convs / "convs_1x1" / i, {.in = width, .out = width}},
                       .pointwise_norm = load_norm(convs / "norms_2" / i, width)});
  }
}

Tensor SeparableConvs::operator()(const Tensor& x, const Tensor& condition) const {
  Tensor h = condition ? pre_(x) + condition : pre_(x);
  for (const Layer& layer : layers_) {
    const Tensor y = gelu(layer.depthwise_norm(layer.depthwise.centred(h)));
    h = h + gelu(layer.pointwise_norm(layer.pointwise(y)));
  }
  return project_(h);
}

DurationPredictor::DurationPredictor(const Weights& w, int width, int speaker_width)
    : width_(width),
      speaker_offset_(w / "cond", speaker_width, width),
      context_(w, width, width, width),
      shift_(to_floats((w / "flows" / 0).stored("m", {2, 1})).front()),
      log_scale_(to_floats((w / "flows" / 0).stored("logs", {2, 1})).front()) {
  // The even places hold swaps. Coupling 1 changes only the channel that is thrown away, so no voice has it.
  for (const int i : {7, 5, 3}) couplings_.emplace_back(w / "flows" / i, 1, width, kSplineParameters);
}

std::vector<float> DurationPredictor::operator()(const Tensor& hidden, const Tensor& speaker,
                                                 std::span<const float> noise) const {
  const std::int64_t time = hidden.size(0);
  const Tensor context = context_(hidden, speaker_offset_(speaker));
  std::vector<float> a(noise.begin(), noise.begin() + time);
  std::vector<float> b(noise.begin() + time, noise.end());
  for (const SeparableConvs& coupling : couplings_) {
    a.swap(b);
    const std::vector<float> splines = to_floats(coupling(from_floats(a, {time, 1}, hidden.device()), context));
    for (std::int64_t t = 0; t < time; ++t) {
      const auto spline = std::span(splines).subspan(t * kSplineParameters).first<kSplineParameters>();
      b[t] = invert_spline(b[t], spline, 1 / std::sqrt(width_));
    }
  }
  for (float& value : b) value = (value - shift_) * std::exp(-log_scale_);
  return b;
}

}  // namespace kinevox::vits
