// H.264 and its colours. For use inside this folder only.
#pragma once

#include <cstdint>
#include <vector>

#include "media/ffmpeg.h"
#include "request/video.h"

extern "C" {
#include <libswscale/swscale.h>
}

namespace kinevox {

// x264 at its `veryfast` preset for 8-bit 4:2:0, not yet opened.
CodecContext make_h264_encoder(Size size, Fraction fps, int crf);

// Between full-range RGB and limited-range 4:2:0, at one size.
class ColourConverter {
 public:
  // `matrix` is one of the SWS_CS constants.
  ColourConverter(Size size, int matrix);

  Frame to_yuv(const std::uint8_t* rgb, int row_bytes) const;
  std::vector<std::uint8_t> to_rgb(const AVFrame& yuv) const;

 private:
  using Context = std::unique_ptr<SwsContext, decltype(&sws_freeContext)>;

  Context make_context(AVPixelFormat from, AVPixelFormat to, int matrix) const;
  Frame make_frame(AVPixelFormat format) const;

  Size size_;
  Context to_yuv_, to_rgb_;
};

}  // namespace kinevox
