#include "models/vibevoice/frame_generator.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <span>
#include <utility>

#include "tensor/ops.h"

namespace kinevox::vibevoice {
namespace {

constexpr int kWindowTokens = 5;
constexpr int kWindowFrames = 6;

// The places of a step's tensors.
enum Input { kConditions, kNoise, kStarts };
enum Output { kLatent, kNextConditions, kStopLogit };

Tensor on_host(int first, int second) { return from_ints(std::array{first, second}, kHost); }

}  // namespace

int frames_before_all_is_read(int tokens) { return (tokens - 1) / kWindowTokens * kWindowFrames; }

int room_for_frames(const ModelConfig& config, const Preset& voice, int tokens) {
  return config.positions - std::max({voice.lower_length, voice.positive_length, voice.negative_length}) - tokens;
}

FrameGenerator::FrameGenerator(const Backbone& backbone, const DiffusionHead& head)
    : backbone_(backbone),
      head_(head),
      caches_(backbone.make_caches()),
      reading_(backbone.device(), [this](const std::vector<Tensor>& inputs) {
        return std::vector{backbone_.read(inputs[0], inputs[1], caches_)};
      }) {}

void FrameGenerator::begin(const Preset& voice, std::vector<int> tokens, const Denoising& options) {
  assert(!tokens.empty());
  if (!denoiser_ || denoiser_->options() != options) {
    speaking_.emplace(backbone_.device(), [this](const std::vector<Tensor>& inputs) { return step(inputs); });
    denoiser_.emplace(head_, options);
  }
  for (std::size_t i = 0; i < voice.lower.size(); ++i) restore(caches_.lower[i], voice.lower[i]);
  for (std::size_t i = 0; i < voice.upper.size(); ++i) restore(caches_.upper[i], voice.upper[i]);
  lower_start_ = voice.lower_length;
  positive_start_ = voice.positive_length;
  negative_start_ = voice.negative_length;
  conditions_ = broadcast(to_device(voice.negative_state, backbone_.device()), {2, backbone_.config().width()});
  tokens_ = std::move(tokens);
  read_ = kept_ = 0;
}

void FrameGenerator::read_up_to(int end) {
  // A recorded step has one length, and the last window may have any.
  const int count = Replay::records_on(backbone_.device()) ? 1 : end - read_;
  for (; read_ < end; read_ += count) {
    const Tensor text = backbone_.embed(std::span(tokens_).subspan(read_, count));
    const Tensor positive = reading_({text, on_host(lower_start_ + read_, positive_start_ + read_ + kept_)}).front();
    conditions_ = concat({positive, slice(conditions_, 0, 1, 2)}, 0);
  }
}

std::vector<Tensor> FrameGenerator::step(const std::vector<Tensor>& inputs) {
  const Tensor latent = (*denoiser_)(inputs[kConditions], inputs[kNoise]);
  const Tensor conditions = backbone_.hear(latent, inputs[kStarts], caches_);
  return {latent, conditions, backbone_.stop_logit(slice(conditions, 0, 0, 1))};
}

Frame FrameGenerator::draw(const Tensor& noise) {
  read_up_to(std::min((kept_ / kWindowFrames + 1) * kWindowTokens, static_cast<int>(tokens_.size())));
  const std::vector<Tensor> outputs =
      (*speaking_)({conditions_, noise, on_host(positive_start_ + read_ + kept_, negative_start_ + kept_)});
  drawn_conditions_ = compact(outputs[kNextConditions]);
  Tensor latent = compact(outputs[kLatent]);
  const float logit = to_floats(outputs[kStopLogit]).front();
  if (!std::isfinite(logit)) {
    throw Error({.code = ErrorCode::generation_failed,
                 .cause = "The model computed values that are not finite numbers.",
                 .remedy = "Its weights or the voice may be damaged: download them again."});
  }
  return {.latent = std::move(latent), .stops = logit > 0};
}

void FrameGenerator::keep() {
  conditions_ = drawn_conditions_;
  ++kept_;
}

}  // namespace kinevox::vibevoice
