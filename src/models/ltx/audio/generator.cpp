#include "models/ltx/audio/generator.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/ltx/checkpoint.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr int kFilterTaps = 12;
constexpr int kOuterTaps = 7;
constexpr int kUnits = 3;  // In each branch.

int taps_of(const Weights& conv) { return extent_of(conv, "weight", 2); }

int last_width(const Weights& w) { return extent_of(w / "conv_post", "weight", 1); }

// Rates or dilations.
std::vector<int> steps_or(const Config& list, const std::vector<int>& fallback, std::size_t count) {
  std::vector<int> steps = list.value_or(fallback);
  if (steps.size() != count || !std::ranges::all_of(steps, [](int step) { return step >= 1 && step <= 64; })) {
    throw list.unfit(fmt::format("where its tensors call for {} numbers from 1 to 64", count));
  }
  return steps;
}

}  // namespace

AntialiasedSnake::AntialiasedSnake(const Weights& w, int channels)
    : up_(reshape(w.tensor("upsample.filter", {1, 1, kFilterTaps}), {kFilterTaps}), 2, channels),
      frequency_(exp(w.tensor("act.alpha", {channels}))),
      gain_(reciprocal(exp(w.tensor("act.beta", {channels})) + 1e-9F)),
      low_pass_(reshape(w.tensor("downsample.lowpass.filter", {1, 1, kFilterTaps}), {1, kFilterTaps})) {}

Tensor AntialiasedSnake::operator()(const Tensor& x) const {
  const Tensor fast =
      pad(snake(up_(x), frequency_, gain_), 0, kFilterTaps / 2 - 1, kFilterTaps / 2, Padding::replicate);
  return depthwise_conv1d(fast, low_pass_, /*bias=*/{}, /*dilation=*/1, /*stride=*/2);
}

Generator::Generator(const Weights& w, const Config& config, const std::vector<int>& rates)
    : entry_(w / "conv_pre", {.in = 2 * kBins, .out = outputs_of(w / "conv_pre"), .taps = kOuterTaps}),
      last_snake_(w / "act_post", last_width(w)),
      exit_(w / "conv_post", {.in = last_width(w), .out = 2, .taps = kOuterTaps, .bias = w.has("conv_post.bias")}) {
  config["resblock"].require<std::string>("AMP1");
  config["activation"].require<std::string>("snakebeta");
  const std::vector<int> strides = steps_or(config["upsample_rates"], rates, count_of(w / "ups"));
  const std::vector<Config> listed = config["resblock_dilation_sizes"].items();
  const int stages = static_cast<int>(strides.size());
  const int branches = listed.empty() ? 3 : static_cast<int>(listed.size());

  int width = outputs_of(w / "conv_pre");
  for (int s = 0; s < stages; ++s) {
    const Weights up = w / "ups" / s;
    const int taps = taps_of(up);
    if (taps < strides[s] || (taps - strides[s]) % 2 != 0) {
      throw up.unfit("weight", fmt::format("with {} taps, which cannot raise a rate by exactly {}", taps, strides[s]));
    }
    Stage stage{.up = {up, {.in = width, .out = width / 2, .taps = taps, .stride = strides[s]}}};
    width /= 2;
    hop_ *= strides[s];
    for (int b = 0; b < branches; ++b) {
      const Weights block = w / "resblocks" / (s * branches + b);
      const std::vector<int> dilations = listed.empty() ? std::vector{1, 3, 5} : steps_or(listed[b], {}, kUnits);
      const int kernel = taps_of(block / "convs1.0");
      std::vector<Unit>& units = stage.branches.emplace_back();
      for (int u = 0; u < kUnits; ++u) {
        units.push_back({{block / "acts1" / u, width},
                         {block / "convs1" / u, {.in = width, .out = width, .taps = kernel, .dilation = dilations[u]}},
                         {block / "acts2" / u, width},
                         {block / "convs2" / u, {.in = width, .out = width, .taps = kernel}}});
      }
    }
    stages_.push_back(std::move(stage));
  }
  if (width != last_width(w)) throw w.unfit("conv_post.weight", fmt::format("where {} inputs are needed", width));
}

Tensor Generator::operator()(const Tensor& mel) const {
  Tensor x = entry_.centred(mel);
  for (const Stage& stage : stages_) {
    x = stage.up.centred(x);
    Tensor total;
    for (const std::vector<Unit>& branch : stage.branches) {
      Tensor h = x;
      for (const Unit& unit : branch) {
        h = unit.plain.centred(unit.second_snake(unit.dilated.centred(unit.first_snake(h))), {.residual = h});
      }
      total = total ? total + h : h;
    }
    x = total * (1.0F / static_cast<float>(stage.branches.size()));
  }
  return exit_.centred(last_snake_(x));
}

}  // namespace kinevox::ltx
