#include "models/qwen3_tts/mel.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "models/qwen3_tts/codec_config.h"
#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kWindow = 1024;
constexpr int kBins = kWindow / 2 + 1;

// The transform under a Hann window, as a convolution over hops: each bin's cosine, then each one's sine.
Tensor fourier_basis() {
  const auto angle = [](int steps) { return 2 * std::numbers::pi * (steps % kWindow) / kWindow; };
  std::vector<float> basis(2 * kBins * kWindow);
  for (int t = 0; t < kWindow; ++t) {
    const double hann = 0.5 - 0.5 * std::cos(angle(t));
    for (int bin = 0; bin < kBins; ++bin) {
      basis[bin * kWindow + t] = static_cast<float>(hann * std::cos(angle(bin * t)));
      basis[(kBins + bin) * kWindow + t] = static_cast<float>(hann * std::sin(angle(bin * t)));
    }
  }
  return from_floats(basis, {2 * kBins, kWindow / LogMel::kHop, LogMel::kHop}, kHost);
}

// Slaney's scale is linear up to 1 kHz, which is 15 mels, and then multiplies by 6.4 every 27 mels.
double to_hertz(double mel) { return mel < 15 ? mel * 1000 / 15 : 1000 * std::pow(6.4, (mel - 15) / 27); }

// [kBands, kBins]: triangles of unit area, evenly spaced in mels.
Tensor mel_bands() {
  const double top = 15 + 27 * std::log(kSampleRate / 2000.0) / std::log(6.4);
  const auto edge = [&](int index) { return to_hertz(top * index / (LogMel::kBands + 1)); };
  std::vector<float> weights;
  weights.reserve(LogMel::kBands * kBins);
  for (int band = 0; band < LogMel::kBands; ++band) {
    const double low = edge(band);
    const double peak = edge(band + 1);
    const double high = edge(band + 2);
    for (int bin = 0; bin < kBins; ++bin) {
      const double hertz = static_cast<double>(bin) * kSampleRate / kWindow;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      weights.push_back(static_cast<float>(std::max(height, 0.0) * 2 / (high - low)));
    }
  }
  return from_floats(weights, {LogMel::kBands, kBins}, kHost);
}

}  // namespace

LogMel::LogMel(Device device) : fourier_(fourier_basis(), device), bands_(mel_bands(), device) {}

Tensor LogMel::operator()(const Tensor& samples) const {
  constexpr int kMargin = (kWindow - kHop) / 2;
  const Tensor padded = pad(samples, 0, kMargin, kMargin, Padding::reflect);
  const Tensor hops = reshape(slice(padded, 0, 0, padded.size(0) / kHop * kHop), {-1, kHop});
  const Tensor parts = conv1d(hops, fourier_, {});
  const Tensor squares = parts * parts;
  const Tensor magnitudes = sqrt(slice(squares, 1, 0, kBins) + slice(squares, 1, kBins, 2 * kBins) + 1e-9F);
  return log(maximum(linear(magnitudes, bands_), 1e-5F));
}

}  // namespace kinevox::qwen3_tts
