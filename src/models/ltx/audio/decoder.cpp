#include "models/ltx/audio/decoder.h"

#include <utility>

#include "models/ltx/checkpoint.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr int kLatentChannels = 8;
constexpr int kLatentBins = 16;
constexpr int kLevels = 3;
constexpr float kEps = 1e-6F;

// The file's `audio_vae`, once the settings that no shape shows are found to be the published ones.
Weights checked(const Weights& file) {
  const Config network = stored_config(file)["audio_vae"]["model"]["params"]["ddconfig"];
  network["causality_axis"].require<std::string>("height");
  network["norm_type"].require<std::string>("pixel");
  network["mid_block_add_attention"].require(false);
  network["mel_bins"].require(kLatentBins << (kLevels - 1));
  if (!network["attn_resolutions"].items().empty()) throw network["attn_resolutions"].unfit("where none is supported");
  Weights w = file / "audio_vae";
  if (count_of(w / "decoder.up") > kLevels) throw w.unfit("decoder.up", "with more than the 3 levels of LTX-2");
  return w;
}

Tensor statistic(const Weights& w, std::string_view name) {
  return (w / "per_channel_statistics").with(DType::f32).tensor(name, {kLatentChannels * kLatentBins});
}

Filter filter(const Weights& layer, int in, int out, int side = 3) {
  return filter_of(layer / "conv", {out, in, side, side});
}

// Zeros go before the first row, and on both sides of the bins.
Tensor causal_conv(const Tensor& x, const Filter& filter, const Tensor& residual = {}) {
  return conv3d(pad(x, 1, 2, 0), filter, {.padding = {0, 0, 1}}, residual);
}

}  // namespace

AudioDecoder::ResBlock::ResBlock(const Weights& w, int in, int out)
    : first_(filter(w / "conv1", in, out)), second_(filter(w / "conv2", out, out)) {
  if (in != out) shortcut_ = filter(w / "nin_shortcut", in, out, 1);
}

Tensor AudioDecoder::ResBlock::operator()(const Tensor& x) const {
  const Tensor h = causal_conv(pixel_norm_silu(x, kEps), first_);
  return causal_conv(pixel_norm_silu(h, kEps), second_, shortcut_ ? conv3d(x, *shortcut_, {}) : x);
}

AudioDecoder::AudioDecoder(const Weights& file)
    : mean_(statistic(checked(file), "mean-of-means")),
      deviation_(statistic(file / "audio_vae", "std-of-means")),
      entry_(filter(file / "audio_vae.decoder.conv_in", kLatentChannels,
                    outputs_of(file / "audio_vae.decoder.conv_in.conv"))),
      dtype_(file.dtype()) {
  const Weights w = file / "audio_vae.decoder";
  int width = outputs_of(w / "conv_in.conv");
  std::vector<ResBlock> blocks = {{w / "mid.block_1", width, width}, {w / "mid.block_2", width, width}};
  for (int index = kLevels - 1; index >= 0; --index) {
    const Weights level = w / "up" / index;
    const int out = outputs_of(level / "block.0.conv1.conv");
    for (int i = 0, count = count_of(level / "block"); i < count; ++i) {
      blocks.emplace_back(level / "block" / i, std::exchange(width, out), out);
    }
    levels_.push_back({std::exchange(blocks, {}),
                       index == 0 ? filter(w / "conv_out", out, 2) : filter(level / "upsample.conv", out, out)});
  }
}

Tensor AudioDecoder::operator()(const Tensor& tokens) const {
  const Tensor latent = reshape(cast(tokens * deviation_ + mean_, dtype_), {1, -1, kLatentChannels, kLatentBins});
  Tensor x = causal_conv(transpose(latent, 2, 3), entry_);
  for (const Level& level : levels_) {
    for (const ResBlock& block : level.blocks) x = block(x);
    if (&level == &levels_.back()) break;
    // The first row stands for one step and not two.
    x = causal_conv(repeat(repeat(x, 1, 2), 2, 2), level.exit);
    x = slice(x, 1, 1, x.size(1));
  }
  x = causal_conv(pixel_norm_silu(x, kEps), levels_.back().exit);
  return reshape(transpose(x, 2, 3), {x.size(1), -1});
}

}  // namespace kinevox::ltx
