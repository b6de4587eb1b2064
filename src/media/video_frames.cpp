#include "media/video_frames.h"

#include <fmt/core.h>

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
}

namespace kinevox {

AVPixelFormat yuv_format_for(Size size) {
  return size.width % 2 == 0 && size.height % 2 == 0 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV444P;
}

Frame make_video_frame(Size size, AVPixelFormat format) {
  Frame frame(allocated(av_frame_alloc()));
  frame->width = size.width;
  frame->height = size.height;
  frame->format = format;
  frame->pts = 0;
  check_av(av_frame_get_buffer(frame.get(), /*align=*/0), "allocate a video frame");
  return frame;
}

// swscale reads and writes past the ends of rows, so it is given only FFmpeg's own padded frames.
Frame to_rgb_frame(const std::uint8_t* rgb, int row_bytes, Size size) {
  Frame frame = make_video_frame(size, AV_PIX_FMT_RGB24);
  av_image_copy_plane(frame->data[0], frame->linesize[0], rgb, row_bytes, 3 * size.width, size.height);
  return frame;
}

std::vector<std::uint8_t> from_rgb_frame(const AVFrame& frame) {
  std::vector<std::uint8_t> rgb(std::size_t{3} * frame.width * frame.height);
  av_image_copy_plane(rgb.data(), 3 * frame.width, frame.data[0], frame.linesize[0], 3 * frame.width, frame.height);
  return rgb;
}

namespace {

CodecContext make_encoder_for(const char* name, Size size, Fraction fps) {
  CodecContext encoder = make_encoder(name);
  encoder->width = size.width;
  encoder->height = size.height;
  encoder->pix_fmt = yuv_format_for(size);
  encoder->framerate = {fps.numerator, fps.denominator};
  encoder->time_base = av_inv_q(encoder->framerate);
  return encoder;
}

}  // namespace

CodecContext make_h264_encoder(Size size, Fraction fps, int crf) {
  CodecContext encoder = make_encoder_for("libx264", size, fps);
  check_av(av_opt_set(encoder->priv_data, "preset", "veryfast", 0), "set up x264");
  check_av(av_opt_set_int(encoder->priv_data, "crf", crf, 0), "set up x264");
  return encoder;
}

CodecContext make_nvenc_encoder(Size size, Fraction fps, int crf, int gpu) {
  constexpr const char* kName = "h264_nvenc";
  if (avcodec_find_encoder_by_name(kName) == nullptr || yuv_format_for(size) != AV_PIX_FMT_YUV420P) return nullptr;
  const std::string options = fmt::format("preset=p5:tune=hq:profile=high:rc=vbr:cq={}:gpu={}", crf, gpu);
  CodecContext encoder = make_encoder_for(kName, size, fps);
  encoder->bit_rate = 0;  // Only the quality decides.
  check_av(av_set_options_string(encoder->priv_data, options.c_str(), "=", ":"), "set up NVENC");
  return encoder;
}

ColourConverter::ColourConverter(Size size, int matrix)
    : size_(size),
      to_yuv_(make_context(AV_PIX_FMT_RGB24, yuv_format_for(size), matrix)),
      to_rgb_(make_context(yuv_format_for(size), AV_PIX_FMT_RGB24, matrix)) {}

Scaler ColourConverter::make_context(AVPixelFormat from, AVPixelFormat to, int matrix) const {
  Scaler context(allocated(sws_getContext(size_.width, size_.height, from, size_.width, size_.height, to, SWS_BILINEAR,
                                          nullptr, nullptr, nullptr)),
                 sws_freeContext);
  constexpr int kOne = 1 << 16;
  const int* coefficients = sws_getCoefficients(matrix);
  sws_setColorspaceDetails(context.get(), coefficients, /*srcRange=*/from == AV_PIX_FMT_RGB24, coefficients,
                           /*dstRange=*/to == AV_PIX_FMT_RGB24, /*brightness=*/0, /*contrast=*/kOne,
                           /*saturation=*/kOne);
  return context;
}

Frame ColourConverter::to_yuv(const std::uint8_t* rgb, int row_bytes) const {
  const Frame padded = to_rgb_frame(rgb, row_bytes, size_);
  Frame yuv = make_video_frame(size_, yuv_format_for(size_));
  check_av(sws_scale(to_yuv_.get(), padded->data, padded->linesize, 0, size_.height, yuv->data, yuv->linesize),
           "convert colours");
  return yuv;
}

std::vector<std::uint8_t> ColourConverter::to_rgb(const AVFrame& yuv) const {
  const Frame padded = make_video_frame(size_, AV_PIX_FMT_RGB24);
  check_av(sws_scale(to_rgb_.get(), yuv.data, yuv.linesize, 0, size_.height, padded->data, padded->linesize),
           "convert colours");
  return from_rgb_frame(*padded);
}

}  // namespace kinevox
