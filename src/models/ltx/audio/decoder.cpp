#include "models/ltx/audio/decoder.h"

#include <utility>

#include "models/ltx/checkpoint.h"
#include "tensor/ops.h"

namespace kinevox::ltx {

AudioDecoder::AudioDecoder(const Weights& file)
    : statistics_(audio_vae_of(file)),
      entry_(square_filter(file / "audio_vae.decoder.conv_in", kAudioChannels,
                           outputs_of(file / "audio_vae.decoder.conv_in.conv"))),
      dtype_(file.dtype()) {
  const Weights w = file / "audio_vae.decoder";
  int width = outputs_of(w / "conv_in.conv");
  std::vector<AudioResBlock> blocks = {{w / "mid.block_1", width, width}, {w / "mid.block_2", width, width}};
  for (int index = kAudioLevels - 1; index >= 0; --index) {
    const Weights level = w / "up" / index;
    const int out = outputs_of(level / "block.0.conv1.conv");
    for (int i = 0, count = count_of(level / "block"); i < count; ++i) {
      blocks.emplace_back(level / "block" / i, std::exchange(width, out), out);
    }
    levels_.push_back({std::exchange(blocks, {}), index == 0 ? square_filter(w / "conv_out", out, 2)
                                                             : square_filter(level / "upsample.conv", out, out)});
  }
}

Tensor AudioDecoder::operator()(const Tensor& tokens) const {
  const Tensor latent =
      reshape(cast(tokens * statistics_.deviation + statistics_.mean, dtype_), {1, -1, kAudioChannels, kAudioBins});
  Tensor x = causal_rows_conv(transpose(latent, 2, 3), entry_);
  for (const AudioLevel& level : levels_) {
    for (const AudioResBlock& block : level.blocks) x = block(x);
    if (&level == &levels_.back()) break;
    // The first row stands for one step and not two.
    x = causal_rows_conv(repeat(repeat(x, 1, 2), 2, 2), level.exit);
    x = slice(x, 1, 1, x.size(1));
  }
  x = causal_rows_conv(pixel_norm_silu(x, kAudioNormEps), levels_.back().exit);
  return reshape(transpose(x, 2, 3), {x.size(1), -1});
}

}  // namespace kinevox::ltx
