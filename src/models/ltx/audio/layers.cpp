#include "models/ltx/audio/layers.h"

#include "models/ltx/checkpoint.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

Tensor statistic(const Weights& vae, std::string_view name) {
  return (vae / "per_channel_statistics").with(DType::f32).tensor(name, {kAudioChannels * kAudioBins});
}

}  // namespace

Weights audio_vae_of(const Weights& file) {
  const Config network = stored_config(file)["audio_vae"]["model"]["params"]["ddconfig"];
  network["causality_axis"].require<std::string>("height");
  network["norm_type"].require<std::string>("pixel");
  network["mid_block_add_attention"].require(false);
  network["mel_bins"].require(kMelBins);
  if (!network["attn_resolutions"].items().empty()) throw network["attn_resolutions"].unfit("where none is supported");
  Weights w = file / "audio_vae";
  for (const std::string_view levels : {"encoder.down", "decoder.up"}) {
    if (count_of(w / levels) > kAudioLevels) throw w.unfit(levels, "with more than the 3 levels of LTX-2");
  }
  return w;
}

AudioStatistics::AudioStatistics(const Weights& vae)
    : mean(statistic(vae, "mean-of-means")), deviation(statistic(vae, "std-of-means")) {}

Filter square_filter(const Weights& layer, int in, int out, int side) {
  return filter_of(layer / "conv", {out, in, side, side});
}

Tensor causal_rows_conv(const Tensor& x, const Filter& filter, const Tensor& residual) {
  return conv3d(pad(x, 1, 2, 0), filter, {.padding = {0, 0, 1}}, residual);
}

AudioResBlock::AudioResBlock(const Weights& w, int in, int out)
    : first_(square_filter(w / "conv1", in, out)), second_(square_filter(w / "conv2", out, out)) {
  if (in != out) shortcut_ = square_filter(w / "nin_shortcut", in, out, 1);
}

Tensor AudioResBlock::operator()(const Tensor& x) const {
  const Tensor h = causal_rows_conv(pixel_norm_silu(x, kAudioNormEps), first_);
  return causal_rows_conv(pixel_norm_silu(h, kAudioNormEps), second_, shortcut_ ? conv3d(x, *shortcut_, {}) : x);
}

}  // namespace kinevox::ltx
