#include "media/video_frames.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
}

namespace kinevox {

CodecContext make_h264_encoder(Size size, Fraction fps, int crf) {
  CodecContext encoder = make_encoder("libx264");
  encoder->width = size.width;
  encoder->height = size.height;
  encoder->pix_fmt = AV_PIX_FMT_YUV420P;
  encoder->framerate = {fps.numerator, fps.denominator};
  encoder->time_base = av_inv_q(encoder->framerate);
  check_av(av_opt_set(encoder->priv_data, "preset", "veryfast", 0), "set up x264");
  check_av(av_opt_set_int(encoder->priv_data, "crf", crf, 0), "set up x264");
  return encoder;
}

ColourConverter::ColourConverter(Size size, int matrix)
    : size_(size),
      to_yuv_(make_context(AV_PIX_FMT_RGB24, AV_PIX_FMT_YUV420P, matrix)),
      to_rgb_(make_context(AV_PIX_FMT_YUV420P, AV_PIX_FMT_RGB24, matrix)) {}

ColourConverter::Context ColourConverter::make_context(AVPixelFormat from, AVPixelFormat to, int matrix) const {
  Context context(allocated(sws_getContext(size_.width, size_.height, from, size_.width, size_.height, to, SWS_BILINEAR,
                                           nullptr, nullptr, nullptr)),
                  sws_freeContext);
  constexpr int kOne = 1 << 16;
  const int* coefficients = sws_getCoefficients(matrix);
  sws_setColorspaceDetails(context.get(), coefficients, /*srcRange=*/from == AV_PIX_FMT_RGB24, coefficients,
                           /*dstRange=*/to == AV_PIX_FMT_RGB24, /*brightness=*/0, /*contrast=*/kOne,
                           /*saturation=*/kOne);
  return context;
}

Frame ColourConverter::make_frame(AVPixelFormat format) const {
  Frame frame(allocated(av_frame_alloc()));
  frame->width = size_.width;
  frame->height = size_.height;
  frame->format = format;
  frame->pts = 0;
  check_av(av_frame_get_buffer(frame.get(), /*align=*/0), "allocate a video frame");
  return frame;
}

// swscale reads and writes past the ends of rows, so it is given only FFmpeg's own padded frames.
Frame ColourConverter::to_yuv(const std::uint8_t* rgb, int row_bytes) const {
  const Frame padded = make_frame(AV_PIX_FMT_RGB24);
  av_image_copy_plane(padded->data[0], padded->linesize[0], rgb, row_bytes, 3 * size_.width, size_.height);
  Frame yuv = make_frame(AV_PIX_FMT_YUV420P);
  check_av(sws_scale(to_yuv_.get(), padded->data, padded->linesize, 0, size_.height, yuv->data, yuv->linesize),
           "convert colours");
  return yuv;
}

std::vector<std::uint8_t> ColourConverter::to_rgb(const AVFrame& yuv) const {
  const Frame padded = make_frame(AV_PIX_FMT_RGB24);
  check_av(sws_scale(to_rgb_.get(), yuv.data, yuv.linesize, 0, size_.height, padded->data, padded->linesize),
           "convert colours");
  std::vector<std::uint8_t> rgb(std::size_t{3} * size_.width * size_.height);
  av_image_copy_plane(rgb.data(), 3 * size_.width, padded->data[0], padded->linesize[0], 3 * size_.width, size_.height);
  return rgb;
}

}  // namespace kinevox
