#include "media/tone_map.h"

#include <algorithm>
#include <cmath>

namespace kinevox {
namespace {

constexpr int kSteps = 4096;
constexpr double kGamma = 2.4;  // BT.1886.

// Light is in units of HDR's reference white, which BT.2408 puts at 203 nits.
constexpr float kWhiteNits = 203;
constexpr float kPeak = 1000 / kWhiteNits;
constexpr float kKnee = 0.6F;  // Light below it is kept. From there to the peak is pressed into what is left.

using Matrix = std::array<std::array<float, 3>, 3>;
constexpr Matrix kFromBt709 = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
constexpr Matrix kFromBt2020 = {
    {{1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}}};
constexpr Matrix kFromP3 = {{{1.2249F, -0.2249F, 0}, {-0.0421F, 1.0421F, 0}, {-0.0196F, -0.0786F, 1.0983F}}};

const Matrix& matrix_for(const AVFrame& frame) {
  if (frame.color_primaries == AVCOL_PRI_SMPTE432) return kFromP3;
  const bool untagged_hdr = frame.color_primaries == AVCOL_PRI_UNSPECIFIED && is_hdr(frame.color_trc);
  return frame.color_primaries == AVCOL_PRI_BT2020 || untagged_hdr ? kFromBt2020 : kFromBt709;
}

// BT.2100's curves. HLG's gives the scene's light from 0 to 1, and not yet the display's.
double light_of(double signal, AVColorTransferCharacteristic transfer) {
  if (transfer == AVCOL_TRC_SMPTE2084) {
    const double root = std::pow(signal, 1 / 78.84375);
    return 10000 / kWhiteNits *
           std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
  }
  if (transfer == AVCOL_TRC_ARIB_STD_B67) {
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  }
  return std::pow(signal, kGamma);
}

// Reinhard's curve, with a slope of 1 at the knee.
float compress(float light) {
  constexpr float kTop = (kPeak - kKnee) / (1 - kKnee);
  const float x = std::min((light - kKnee) / (1 - kKnee), kTop);
  return kKnee + (1 - kKnee) * x * (1 + x / (kTop * kTop)) / (1 + x);
}

}  // namespace

bool ToneMap::is_needed_for(const AVFrame& frame) { return is_hdr(frame.color_trc) || matrix_for(frame) != kFromBt709; }

ToneMap::ToneMap(const AVFrame& frame) : transfer_(frame.color_trc), to_bt709_(matrix_for(frame)) {
  constexpr double kFullScale = 255 << 4;  // swscale's white in 16 bits is 255 · 256.
  for (int i = 0; i < kSteps; ++i) {
    light_of_signal_.push_back(static_cast<float>(light_of(std::min(1.0, i / kFullScale), transfer_)));
    signal_of_root_.push_back(std::lround(255 * std::pow(i / (kSteps - 1.0), 2 / kGamma)));
  }
}

ToneMap::Colour ToneMap::to_display(Colour light) const {
  float gain = 1;
  if (transfer_ == AVCOL_TRC_ARIB_STD_B67) {
    gain = kPeak * std::pow(0.2627F * light[0] + 0.6780F * light[1] + 0.0593F * light[2], 0.2F);
  }
  Colour shown{};
  for (int c = 0; c < 3; ++c) {
    const Colour& row = to_bt709_[c];
    shown[c] = gain * std::max(0.0F, row[0] * light[0] + row[1] * light[1] + row[2] * light[2]);
  }
  // All three by one factor, which keeps the hue.
  if (const float brightest = std::ranges::max(shown); is_hdr(transfer_) && brightest > kKnee) {
    const float factor = compress(brightest) / brightest;
    for (float& value : shown) value *= factor;
  }
  return shown;
}

std::vector<std::uint8_t> ToneMap::operator()(const AVFrame& rgb48) const {
  std::vector<std::uint8_t> rgb(std::size_t{3} * rgb48.width * rgb48.height);
  std::uint8_t* out = rgb.data();
  for (int y = 0; y < rgb48.height; ++y) {
    const auto* in = reinterpret_cast<const std::uint16_t*>(rgb48.data[0] + std::ptrdiff_t{y} * rgb48.linesize[0]);
    for (int x = 0; x < rgb48.width; ++x, in += 3) {
      const Colour light = {light_of_signal_[in[0] >> 4], light_of_signal_[in[1] >> 4], light_of_signal_[in[2] >> 4]};
      for (const float value : to_display(light)) {
        *out++ = signal_of_root_[static_cast<int>(std::sqrt(std::min(value, 1.0F)) * (kSteps - 1))];
      }
    }
  }
  return rgb;
}

}  // namespace kinevox
