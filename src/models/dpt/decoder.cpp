#include "models/dpt/decoder.h"

#include "tensor/ops.h"

namespace kinevox::dpt {
namespace {

constexpr int kHeadWidth = 32;

Tensor doubled(const Tensor& x) { return resize(x, 2 * x.size(1), 2 * x.size(2), Resampling::bilinear_by_corners); }

}  // namespace

Decoder::Residual::Residual(const Weights& w, int width)
    : first(w / "convolution1", {width, width}), second(w / "convolution2", {width, width}) {}

Tensor Decoder::Residual::operator()(const Tensor& x) const { return second(relu(first(relu(x))), x); }

Decoder::Decoder(const Weights& w, const DepthConfig& c)
    : narrow_(w / "head.head.0", {.in = c.fusion_width, .out = c.fusion_width / 2}),
      hidden_(w / "head.head.2", {.in = c.fusion_width / 2, .out = kHeadWidth}),
      out_(w / "head.head.4", {.in = kHeadWidth, .out = 1, .side = 1}) {
  const int width = c.fusion_width;
  for (int index = 0, map = 3; map >= 0; ++index, --map) {
    const Weights stage = w / "neck.fusion_stage.layers" / index;
    stages_.push_back(
        {.entry = {w / "neck.convs" / map,
                   {.in = map < 2 ? c.backbone.widths[map] : c.neck_widths[map], .out = width, .bias = false}},
         .refine = {stage / "residual_layer2", width},
         .exit = {stage / "projection", {.in = width, .out = width, .side = 1}}});
    if (index > 0) stages_.back().lateral.emplace(stage / "residual_layer1", width);
  }
}

Tensor Decoder::operator()(const std::vector<Tensor>& maps) const {
  Tensor x;
  for (auto map = maps.rbegin(); const Stage& stage : stages_) {
    const Tensor features = stage.entry(*map++);
    x = stage.lateral ? x + (*stage.lateral)(features) : features;
    x = doubled(stage.exit(stage.refine(x)));  // The exit acts on each pixel alone, so it may come first.
  }
  return relu(out_(relu(hidden_(doubled(narrow_(x))))));
}

}  // namespace kinevox::dpt
