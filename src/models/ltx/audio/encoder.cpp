#include "models/ltx/audio/encoder.h"

#include <algorithm>
#include <utility>

#include "models/ltx/checkpoint.h"
#include "nn/mel.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr LogMel::Spec kMel = {
    .sample_rate = AudioEncoder::kSampleRate, .bands = kMelBins, .hop = 160, .margin = LogMel::kWindow / 2};

// Without the second half of its outputs, which are the variances.
Filter mean_filter(const Weights& w, int in) {
  const Tensor weight = w.stored("weight", {2 * kAudioChannels, in, 3, 3});
  const Tensor bias = w.stored("bias", {2 * kAudioChannels});
  return {slice(weight, 0, 0, kAudioChannels), slice(bias, 0, 0, kAudioChannels), w.dtype(), w.device()};
}

// [samples, 2] to [1, frames, bins, 2], in float32.
Tensor spectrogram(const Tensor& sound) {
  const LogMel mel(kMel, sound.device());
  // The margins mirror the sound, which must be longer than they are.
  const Tensor whole = pad(sound, 0, 0, std::max<std::int64_t>(kMel.margin + 1 - sound.size(0), 0));
  const auto channel = [&](int c) { return reshape(mel(slice(whole, 1, c, c + 1)), {1, -1, kMelBins, 1}); };
  return concat({channel(0), channel(1)}, 3);
}

}  // namespace

AudioEncoder::AudioEncoder(const Weights& file)
    : statistics_(audio_vae_of(file)),
      entry_(square_filter(file / "audio_vae.encoder.conv_in", 2, outputs_of(file / "audio_vae.encoder.conv_in.conv"))),
      dtype_(file.dtype()),
      device_(file.device()) {
  const Config config = stored_config(file)["audio_vae"];
  config["model"]["params"]["sampling_rate"].require(kSampleRate);
  config["preprocessing"]["stft"]["hop_length"].require(kMel.hop);
  config["preprocessing"]["stft"]["filter_length"].require(LogMel::kWindow);

  const Weights w = file / "audio_vae.encoder";
  int width = outputs_of(w / "conv_in.conv");
  for (int index = 0; index < kAudioLevels; ++index) {
    const Weights level = w / "down" / index;
    const int out = outputs_of(level / "block.0.conv1.conv");
    std::vector<AudioResBlock> blocks;
    for (int i = 0, count = count_of(level / "block"); i < count; ++i) {
      blocks.emplace_back(level / "block" / i, std::exchange(width, out), out);
    }
    const bool last = index == kAudioLevels - 1;
    if (last) blocks.insert(blocks.end(), {{w / "mid.block_1", out, out}, {w / "mid.block_2", out, out}});
    levels_.push_back({std::move(blocks),
                       last ? mean_filter(w / "conv_out.conv", out) : square_filter(level / "downsample", out, out)});
  }
}

Tensor AudioEncoder::operator()(const Tensor& sound) const {
  Tensor x = causal_rows_conv(cast(spectrogram(to_device(sound, device_)), dtype_), entry_);
  for (const AudioLevel& level : levels_) {
    for (const AudioResBlock& block : level.blocks) x = block(x);
    if (&level == &levels_.back()) break;
    x = conv3d(pad(pad(x, 1, 2, 0), 2, 0, 1), level.exit, {.stride = {1, 2, 2}});
  }
  x = causal_rows_conv(pixel_norm_silu(x, kAudioNormEps), levels_.back().exit);
  return (reshape(transpose(x, 2, 3), {x.size(1), -1}) - statistics_.mean) / statistics_.deviation;
}

}  // namespace kinevox::ltx
