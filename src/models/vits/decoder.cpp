#include "models/vits/decoder.h"

#include <algorithm>
#include <cmath>

namespace kinevox::vits {
namespace {

constexpr float kSlope = 0.1F;
constexpr float kLastSlope = 0.01F;  // HiFi-GAN leaves its last leaky ReLU at PyTorch's default.
constexpr int kMaxHop = 4096;

}  // namespace

ResBlock::ResBlock(const Weights& w, int width) {
  const bool type_1 = has_conv(w / "convs1" / 0);
  const Weights last = w / (type_1 ? "convs2" : "convs");
  for (int i = 0, count = count_layers(last); i < count; ++i) {
    steps_.push_back({.first = type_1 ? std::optional(load_conv(w / "convs1" / i, width, width)) : std::nullopt,
                      .last = load_conv(last / i, width, width)});
  }
}

Tensor ResBlock::operator()(Tensor x) const {
  for (const Step& step : steps_) {
    const Tensor y = step.first ? step.first->centred(x, {.input_slope = kSlope}) : x;
    x = step.last.centred(y, {.input_slope = kSlope, .residual = x});
  }
  return x;
}

int ResBlock::context() const {
  int reach = 0;
  for (const Step& step : steps_) reach += (step.first ? step.first->reach() : 0) + step.last.reach();
  return reach / 2;
}

Decoder::Decoder(const Weights& w, int latent, int speaker_width)
    : width_(axis_size(w / "conv_pre", "weight", 0)),
      pre_(load_conv(w / "conv_pre", latent, width_)),
      speaker_offset_(w / "cond", speaker_width, width_),
      post_(load_conv(w / "conv_post", axis_size(w / "conv_post", "weight", 1), 1, /*bias=*/false)) {
  const int stages = count_layers(w / "ups");
  const int blocks = std::max(count_layers(w / "resblocks", "convs.0"), count_layers(w / "resblocks", "convs1.0"));
  const int blocks_per_stage = (blocks + stages - 1) / stages;
  int width = width_;
  double context = 0;
  for (int i = 0; i < stages; ++i) {
    ConvSpec spec = upsampler_spec(w / "ups" / i, width);
    if (i + 1 == stages) spec.out = axis_size(w / "conv_post", "weight", 1);
    Stage stage{.upsample = {w / "ups" / i, spec}};
    width = spec.out;
    hop_ *= spec.stride;
    if (hop_ > kMaxHop) throw(w / "ups" / i).unfit("stride", "that makes a frame too long for speech");
    int widest = 0;
    for (int j = 0; j < blocks_per_stage; ++j) {
      stage.blocks.emplace_back(w / "resblocks" / (i * blocks_per_stage + j), width);
      widest = std::max(widest, stage.blocks.back().context());
    }
    context += ((spec.taps - spec.stride) / 2.0 + widest) / hop_;
    stages_.push_back(std::move(stage));
  }
  context_ = static_cast<int>(std::ceil(context + post_.reach() / 2.0 / hop_));
}

Tensor Decoder::upsample(Tensor x) const {
  for (const Stage& stage : stages_) {
    x = stage.upsample.centred(x, {.input_slope = kSlope});
    Tensor total;
    for (const ResBlock& block : stage.blocks) total = total ? total + block(x) : block(x);
    x = total * (1.0F / stage.blocks.size());
  }
  return tanh(post_.centred(x, {.input_slope = kLastSlope}));
}

std::vector<float> Decoder::operator()(const Tensor& z, const Tensor& speaker, int piece) const {
  const Tensor x = speaker_offset_.add_to(pre_.centred(z), speaker);
  const std::int64_t frames = x.size(0);
  std::vector<float> samples;
  samples.reserve(frames * hop_);
  for (std::int64_t begin = 0; begin < frames; begin += piece) {
    const std::int64_t end = std::min(begin + piece, frames);
    const std::int64_t first = std::max<std::int64_t>(begin - context_, 0);
    const Tensor sound = upsample(slice(x, 0, first, std::min(end + context_, frames)));
    const std::vector<float> kept = to_floats(slice(sound, 0, (begin - first) * hop_, (end - first) * hop_));
    samples.insert(samples.end(), kept.begin(), kept.end());
  }
  return samples;
}

}  // namespace kinevox::vits
