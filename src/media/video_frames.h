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

// 8-bit 4:2:0, or 4:4:4 for a size with an odd side, which H.264 cannot give the former.
AVPixelFormat yuv_format_for(Size size);

Frame make_video_frame(Size size, AVPixelFormat format);

// Between FFmpeg's padded rows and [height, width, 3].
Frame to_rgb_frame(const std::uint8_t* rgb, int row_bytes, Size size);
std::vector<std::uint8_t> from_rgb_frame(const AVFrame& frame);

// x264 at its `veryfast` preset for yuv_format_for(), not yet opened.
CodecContext make_h264_encoder(Size size, Fraction fps, int crf);

// NVENC on this GPU at about the same quality, not yet opened. Null for an odd size, or if FFmpeg lacks it.
CodecContext make_nvenc_encoder(Size size, Fraction fps, int crf, int gpu);

using Scaler = std::unique_ptr<SwsContext, decltype(&sws_freeContext)>;

// Between full-range RGB and limited-range yuv_format_for(), at one size.
class ColourConverter {
 public:
  // `matrix` is one of the SWS_CS constants.
  ColourConverter(Size size, int matrix);

  Frame to_yuv(const std::uint8_t* rgb, int row_bytes) const;
  std::vector<std::uint8_t> to_rgb(const AVFrame& yuv) const;

 private:
  Scaler make_context(AVPixelFormat from, AVPixelFormat to, int matrix) const;

  Size size_;
  Scaler to_yuv_, to_rgb_;
};

}  // namespace kinevox
