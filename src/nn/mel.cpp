#include "nn/mel.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "tensor/ops.h"

namespace kinevox {
namespace {

int bins_of(const LogMel::Spec& spec) { return spec.window / 2 + 1; }

// Samples are taken in rows, of which both a window and a hop are a whole number.
int row_of(const LogMel::Spec& spec) { return std::gcd(spec.window, spec.hop); }

// The transform under a Hann window, as a convolution over rows: each bin's cosine, then each one's sine.
Tensor fourier_basis(const LogMel::Spec& spec) {
  const int window = spec.window;
  const int bins = bins_of(spec);
  const int row = row_of(spec);
  const auto angle = [&](int steps) { return 2 * std::numbers::pi * (steps % window) / window; };
  std::vector<float> basis(2 * bins * window);
  for (int t = 0; t < window; ++t) {
    const double hann = 0.5 - 0.5 * std::cos(angle(t));
    for (int bin = 0; bin < bins; ++bin) {
      basis[bin * window + t] = static_cast<float>(hann * std::cos(angle(bin * t)));
      basis[(bins + bin) * window + t] = static_cast<float>(hann * std::sin(angle(bin * t)));
    }
  }
  return from_floats(basis, {2 * bins, window / row, row}, kHost);
}

// Slaney's scale is linear up to 1 kHz, which is 15 mels, and then multiplies by 6.4 every 27 mels.
double to_hertz(double mel) { return mel < 15 ? mel * 1000 / 15 : 1000 * std::pow(6.4, (mel - 15) / 27); }

// [bands, bins]: triangles of unit area, evenly spaced in mels.
Tensor mel_bands(const LogMel::Spec& spec) {
  const int bins = bins_of(spec);
  const double top = 15 + 27 * std::log(spec.sample_rate / 2000.0) / std::log(6.4);
  const auto edge = [&](int index) { return to_hertz(top * index / (spec.bands + 1)); };
  std::vector<float> weights;
  weights.reserve(spec.bands * bins);
  for (int band = 0; band < spec.bands; ++band) {
    const double low = edge(band);
    const double peak = edge(band + 1);
    const double high = edge(band + 2);
    for (int bin = 0; bin < bins; ++bin) {
      const double hertz = static_cast<double>(bin) * spec.sample_rate / spec.window;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      weights.push_back(static_cast<float>(std::max(height, 0.0) * 2 / (high - low)));
    }
  }
  return from_floats(weights, {spec.bands, bins}, kHost);
}

}  // namespace

LogMel::LogMel(const Spec& spec, Device device)
    : spec_(spec), fourier_(fourier_basis(spec), device), bands_(mel_bands(spec), device) {}

Tensor LogMel::operator()(const Tensor& samples) const {
  const int row = row_of(spec_);
  const Tensor padded = spec_.margin == 0 ? samples : pad(samples, 0, spec_.margin, spec_.margin, Padding::reflect);
  const Tensor rows = reshape(slice(padded, 0, 0, padded.size(0) / row * row), {-1, row});
  const Tensor parts = conv1d(rows, fourier_, {.stride = spec_.hop / row});
  const Tensor squares = parts * parts;
  const int bins = bins_of(spec_);
  const Tensor power = slice(squares, 1, 0, bins) + slice(squares, 1, bins, 2 * bins) + spec_.floor;
  return log(maximum(linear(spec_.power ? power : sqrt(power), bands_), spec_.least));
}

}  // namespace kinevox
