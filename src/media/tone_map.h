// HDR and wide colours to BT.709. FFmpeg does this only with libzimg, which many of its builds lack.
// For use inside this folder only.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "media/ffmpeg.h"

namespace kinevox {

inline bool is_hdr(AVColorTransferCharacteristic transfer) {
  return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

class ToneMap {
 public:
  // Whether the frame is PQ or HLG, or has the primaries of BT.2020 or P3.
  static bool is_needed_for(const AVFrame& frame);

  // For frames that are tagged as this one is.
  explicit ToneMap(const AVFrame& frame);

  // From 16-bit RGB to [height, width, 3].
  std::vector<std::uint8_t> operator()(const AVFrame& rgb48) const;

 private:
  using Colour = std::array<float, 3>;

  Colour to_display(Colour light) const;

  AVColorTransferCharacteristic transfer_;
  std::array<Colour, 3> to_bt709_;
  std::vector<float> light_of_signal_;
  std::vector<std::uint8_t> signal_of_root_;  // Of the light's square root, which spreads the dark tones.
};

}  // namespace kinevox
