#include "models/vibevoice/acoustic_decoder.h"

#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::vibevoice {
namespace {

constexpr int kTaps = 7;
constexpr std::string_view kPrefix = "model.acoustic_tokenizer.decoder";

template <class Conv>
Tensor causal(const Conv& conv, const Tensor& x, Tensor& tail) {
  ConvHistory history(tail);
  const Tensor extended = history.extend(x, conv.reach());
  tail = history.tail();
  return conv(extended);
}

int stage_width(const AcousticConfig& c, int stage) { return c.last_width << (std::ssize(c.strides) - stage); }

}  // namespace

AcousticBlock::AcousticBlock(const Weights& w, int width, float eps)
    : mix_norm_(w / "norm", width, eps),
      mlp_norm_(w / "ffn_norm", width, eps),
      mix_(w / "mixer.conv.conv.conv", width, kTaps),
      widen_(w / "ffn.linear1", {.in = width, .out = 4 * width, .bias = true}),
      narrow_(w / "ffn.linear2", {.in = 4 * width, .out = width, .bias = true}),
      mix_scale_(reshape(w.tensor("gamma", {width}), {1, width})),
      mlp_scale_(reshape(w.tensor("ffn_gamma", {width}), {1, width})) {}

Tensor AcousticBlock::operator()(const Tensor& x, Tensor& tail) const {
  const Tensor h = add_gated(x, causal(mix_, mix_norm_(x), tail), mix_scale_, {});
  return add_gated(h, narrow_(gelu(widen_(h, mlp_norm_.fused()))), mlp_scale_, {});
}

AcousticDecoder::AcousticDecoder(const Weights& checkpoint, const ModelConfig& c)
    : scale_(checkpoint.tensor("model.speech_scaling_factor", {})),
      bias_(checkpoint.tensor("model.speech_bias_factor", {})),
      first_(checkpoint / kPrefix / "upsample_layers.0.0.conv.conv",
             {.in = c.latent_width, .out = stage_width(c.acoustic, 0), .taps = kTaps}),
      last_(checkpoint / kPrefix / "head.conv.conv", {.in = c.acoustic.last_width, .out = 1, .taps = kTaps}) {
  const Weights w = checkpoint / kPrefix;
  const auto remember = [&](int steps, int width) { silence_.push_back(zeros({steps, width}, w.device())); };
  remember(first_.reach(), c.latent_width);
  for (int stage = 0; stage < std::ssize(c.acoustic.depths); ++stage) {
    const int width = stage_width(c.acoustic, stage);
    if (stage > 0) {
      const int stride = c.acoustic.strides[stage - 1];
      upsamplers_.emplace_back(w / "upsample_layers" / stage / "0.convtr.convtr",
                               ConvSpec{.in = 2 * width, .out = width, .taps = 2 * stride, .stride = stride});
      remember(upsamplers_.back().reach(), 2 * width);
    }
    stages_.emplace_back();
    for (int i = 0; i < c.acoustic.depths[stage]; ++i) {
      stages_.back().emplace_back(w / "stages" / stage / i, width, c.acoustic.eps);
      remember(kTaps - 1, width);
    }
  }
  remember(last_.reach(), c.acoustic.last_width);
}

Tensor AcousticDecoder::operator()(const Tensor& latents, std::vector<Tensor>& tails) const {
  auto tail = tails.begin();
  Tensor h = causal(first_, latents / scale_ - bias_, *tail++);
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    if (stage > 0) h = causal(upsamplers_[stage - 1], h, *tail++);
    for (const AcousticBlock& block : stages_[stage]) h = block(h, *tail++);
  }
  return causal(last_, h, *tail);
}

}  // namespace kinevox::vibevoice
