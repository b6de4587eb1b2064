#include "media/bitmap.h"

#include <algorithm>
#include <climits>

#include "media/ffmpeg.h"

extern "C" {
#include <libswscale/swscale.h>
}

namespace kinevox {

std::optional<Bitmap> decode_bitmap(std::string_view bytes, std::int64_t max_pixels) {
  av_log_set_level(AV_LOG_QUIET);
  const AVCodec* codec = avcodec_find_decoder(AV_CODEC_ID_BMP);
  if (codec == nullptr) throw missing_from_ffmpeg("bmp");
  const CodecContext decoder(allocated(avcodec_alloc_context3(codec)));
  decoder->max_pixels = max_pixels;
  check_av(avcodec_open2(decoder.get(), codec, nullptr), "open a decoder");

  if (bytes.size() > INT_MAX / 2) return std::nullopt;
  const Packet packet(allocated(av_packet_alloc()));
  check_av(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "hold a picture");
  std::ranges::copy(bytes, packet->data);
  const Frame frame(allocated(av_frame_alloc()));
  if (avcodec_send_packet(decoder.get(), packet.get()) < 0 || avcodec_receive_frame(decoder.get(), frame.get()) < 0) {
    return std::nullopt;
  }

  const Size size{frame->width, frame->height};
  const std::unique_ptr<SwsContext, decltype(&sws_freeContext)> converter(
      allocated(sws_getContext(size.width, size.height, static_cast<AVPixelFormat>(frame->format), size.width,
                               size.height, AV_PIX_FMT_RGBA, SWS_POINT, nullptr, nullptr, nullptr)),
      sws_freeContext);
  const Frame rgba(allocated(av_frame_alloc()));
  rgba->width = size.width;
  rgba->height = size.height;
  rgba->format = AV_PIX_FMT_RGBA;
  check_av(av_frame_get_buffer(rgba.get(), /*align=*/0), "allocate a picture");
  check_av(sws_scale(converter.get(), frame->data, frame->linesize, 0, size.height, rgba->data, rgba->linesize),
           "convert a picture");

  Bitmap bitmap{.size = size};
  bitmap.rgba.reserve(std::size_t{4} * size.width * size.height);
  for (std::ptrdiff_t y = 0; y < size.height; ++y) {
    const std::uint8_t* row = rgba->data[0] + y * rgba->linesize[0];
    bitmap.rgba.insert(bitmap.rgba.end(), row, row + std::ptrdiff_t{4} * size.width);
  }
  return bitmap;
}

}  // namespace kinevox
