#include "models/ltx/audio/vocoder.h"

#include "models/ltx/checkpoint.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr int kNarrowRate = 16000;
constexpr int kFactor = Vocoder::kSampleRate / kNarrowRate;
constexpr int kMelHop = 160;  // Of the autoencoder's spectrogram. The extension's follow.
constexpr int kHop = 80;
constexpr int kWindow = 512;
constexpr int kFrequencies = kWindow / 2 + 1;

Weights vocoder_of(const Weights& file) {
  Weights w = (file / "vocoder").with(DType::f32);
  if (w.has("conv_pre.weight")) {
    throw w.unfit("conv_pre.weight", "of LTX-2.0's vocoder, where only LTX-2.3 and LTX-2.5 are supported");
  }
  return w;
}

Tensor clamped(const Tensor& x) { return minimum(maximum(x, -1), 1); }

}  // namespace

Vocoder::Vocoder(const Weights& file) : Vocoder(vocoder_of(file), stored_config(file)["vocoder"]) {}

Vocoder::Vocoder(const Weights& w, const Config& config)
    : narrow_(w / "vocoder", config["vocoder"], {5, 2, 2, 2, 2, 2}),
      extension_(w / "bwe_generator", config["bwe"], {6, 5, 2, 2, 2}),
      fourier_basis_(transpose(w.stored("mel_stft.stft_fn.forward_basis", {2 * kFrequencies, 1, kWindow}), 1, 2),
                     w.device()),
      mel_basis_(w.stored("mel_stft.mel_basis", {Generator::kBins, kFrequencies}), w.device()),
      up_(hann_sinc_filter(kFactor, w.device()), kFactor, /*channels=*/2) {
  config["vocoder"]["use_tanh_at_final"].require(false);
  config["bwe"]["input_sampling_rate"].require(kNarrowRate);
  config["bwe"]["output_sampling_rate"].require(kSampleRate);
  config["bwe"]["hop_length"].require(kHop);
  if (narrow_.hop() != kMelHop) throw config["vocoder"]["upsample_rates"].unfit("whose product must be 160");
  if (extension_.hop() != kFactor * kHop) throw config["bwe"]["upsample_rates"].unfit("whose product must be 240");
}

Tensor Vocoder::narrowband(const Tensor& mel) const { return clamped(narrow_(cast(mel, DType::f32))); }

// [samples, 1] to [samples / kHop, bins]. A frame ends with its hop, and the stored bases are those of training.
Tensor Vocoder::log_mel(const Tensor& channel) const {
  const Tensor spectrum = conv1d(channel, fourier_basis_, {.stride = kHop, .pad_before = kWindow - kHop});
  const Tensor squares = spectrum * spectrum;
  const Tensor magnitude = sqrt(slice(squares, 1, 0, kFrequencies) + slice(squares, 1, kFrequencies, 2 * kFrequencies));
  return log(maximum(linear(magnitude, mel_basis_), 1e-5F));
}

Tensor Vocoder::extend(const Tensor& sound) const {
  const Tensor mel = concat({log_mel(slice(sound, 1, 0, 1)), log_mel(slice(sound, 1, 1, 2))}, 1);
  return clamped(up_(sound) + extension_(mel));
}

}  // namespace kinevox::ltx
