#include "models/dpt/backbone.h"

#include <algorithm>

#include "tensor/ops.h"

namespace kinevox::dpt {
namespace {

constexpr float kWeightEps = 1e-8F;
constexpr float kNormEps = 1e-5F;

// Each output's weights are brought to mean 0 and deviation 1.
Filter standardized(const Weights& w, const Shape& shape) {
  const Tensor rows = reshape(cast(w.stored("weight", shape), DType::f32), {shape[0], -1});
  return {reshape(layer_norm(rows, {}, {}, kWeightEps), shape), {}, w.dtype(), w.device()};
}

Tensor larger(const Tensor& a, const Tensor& b) { return a + relu(b - a); }

// The largest of each three along an axis of even length, in steps of two. A zero follows the last.
Tensor max_pool(const Tensor& x, int axis) {
  Shape shape = x.shape();
  const std::int64_t half = shape[axis] /= 2;
  Shape paired = shape;
  paired.insert(paired.begin() + axis + 1, 2);
  const auto every_other = [&](int first) {
    return reshape(slice(reshape(x, paired), axis + 1, first, first + 1), shape);
  };
  const Tensor even = every_other(0);
  return larger(larger(even, every_other(1)), pad(slice(even, axis, 1, half), axis, 0, 1));
}

}  // namespace

Backbone::NormedConv::NormedConv(const Weights& conv, const Weights& norm, const Spec& spec, int groups)
    : spec_(spec),
      groups_(groups),
      filter_(standardized(conv, {spec.out, spec.in, spec.side, spec.side})),
      weight_(norm.tensor("weight", {spec.out})),
      bias_(norm.tensor("bias", {spec.out})) {}

// TensorFlow's "same" padding, whose odd zero goes at the end.
Tensor Backbone::NormedConv::operator()(const Tensor& x) const {
  const int zeros = std::max(spec_.side - spec_.stride, 0);
  const Tensor padded = zeros % 2 == 0 ? x : pad(pad(x, 1, 0, 1), 2, 0, 1);
  const Sweep sweep = {.stride = {1, spec_.stride, spec_.stride}, .padding = {0, zeros / 2, zeros / 2}};
  return group_norm(conv3d(padded, filter_, sweep), groups_, weight_, bias_, kNormEps);
}

Backbone::Backbone(const Weights& w, const BackboneConfig& c)
    : stem_(w / "embedder.convolution", w / "embedder.norm", {.in = 3, .out = c.stem_width, .side = 7, .stride = 2},
            c.groups) {
  int in = c.stem_width;
  for (int stage = 0; stage < std::ssize(c.depths); ++stage) {
    const int out = c.widths[stage], inner = out / 4;
    std::vector<Bottleneck>& blocks = stages_.emplace_back();
    for (int index = 0; index < c.depths[stage]; ++index, in = out) {
      const Weights b = w / "encoder.stages" / stage / "layers" / index;
      const int stride = stage > 0 && index == 0 ? 2 : 1;
      blocks.push_back({.narrow = {b / "conv1", b / "norm1", {in, inner}, c.groups},
                        .middle = {b / "conv2", b / "norm2", {inner, inner, 3, stride}, c.groups},
                        .widen = {b / "conv3", b / "norm3", {inner, out}, c.groups}});
      if (index > 0) continue;
      blocks.back().shortcut = NormedConv(b / "downsample.conv", b / "downsample.norm", {in, out, 1, stride}, c.groups);
    }
  }
}

std::vector<Tensor> Backbone::operator()(const Tensor& pixels) const {
  Tensor x = max_pool(max_pool(relu(stem_(pixels)), 1), 2);
  std::vector<Tensor> features;
  features.reserve(stages_.size());
  for (const std::vector<Bottleneck>& blocks : stages_) {
    for (const Bottleneck& block : blocks) {
      const Tensor h = block.widen(relu(block.middle(relu(block.narrow(x)))));
      x = relu(h + (block.shortcut ? (*block.shortcut)(x) : x));
    }
    features.push_back(x);
  }
  return features;
}

}  // namespace kinevox::dpt
