#include "media/picture.h"

#include <algorithm>
#include <cmath>

#include "media/video_frames.h"

namespace kinevox {
namespace {

struct Sample {
  int before, after;
  float share;  // Of `after`.
};

float mix(float a, float b, float share) { return a + (b - a) * share; }

// Where each of the middle `kept` pixels lies in a side of `from` that is scaled by `scale`.
std::vector<Sample> samples_along(int from, double scale, int kept) {
  const int scaled = std::max(kept, static_cast<int>(std::ceil(from * scale)));
  const float step = static_cast<float>(from) / static_cast<float>(scaled);
  std::vector<Sample> samples;
  for (int i = (scaled - kept) / 2; std::ssize(samples) < kept; ++i) {
    const float place = std::max(0.0F, (static_cast<float>(i) + 0.5F) * step - 0.5F);
    const int before = std::min(static_cast<int>(place), from - 1);
    samples.push_back({before, std::min(before + 1, from - 1), place - static_cast<float>(before)});
  }
  return samples;
}

}  // namespace

Picture recompress(const Picture& picture, int crf) {
  const Size even{picture.size.width / 2 * 2, picture.size.height / 2 * 2};
  if (even.width == 0 || even.height == 0) return picture;

  const CodecContext encoder = make_h264_encoder(even, {1, 1}, crf);
  check_av(avcodec_open2(encoder.get(), nullptr, nullptr), "open an encoder");
  const ColourConverter colours(even, SWS_CS_ITU601);
  check_av(avcodec_send_frame(encoder.get(), colours.to_yuv(picture.rgb.data(), 3 * picture.size.width).get()),
           "encode a picture");
  check_av(avcodec_send_frame(encoder.get(), nullptr), "encode a picture");
  const Packet packet(allocated(av_packet_alloc()));
  check_av(avcodec_receive_packet(encoder.get(), packet.get()), "encode a picture");

  const CodecContext decoder(allocated(avcodec_alloc_context3(avcodec_find_decoder(AV_CODEC_ID_H264))));
  check_av(avcodec_open2(decoder.get(), nullptr, nullptr), "open a decoder");
  check_av(avcodec_send_packet(decoder.get(), packet.get()), "decode a picture");
  check_av(avcodec_send_packet(decoder.get(), nullptr), "decode a picture");
  const Frame frame(allocated(av_frame_alloc()));
  check_av(avcodec_receive_frame(decoder.get(), frame.get()), "decode a picture");
  return {even, colours.to_rgb(*frame)};
}

std::vector<float> cover(const Picture& picture, Size size) {
  const Size from = picture.size;
  const double scale =
      std::max(static_cast<double>(size.height) / from.height, static_cast<double>(size.width) / from.width);
  const std::vector<Sample> columns = samples_along(from.width, scale, size.width);
  std::vector<float> values;
  values.reserve(std::size_t{3} * size.width * size.height);
  for (const Sample& row : samples_along(from.height, scale, size.height)) {
    for (const Sample& column : columns) {
      for (int colour = 0; colour < 3; ++colour) {
        const auto across = [&](std::size_t y) {
          const std::uint8_t* line = &picture.rgb[y * from.width * 3 + colour];
          return mix(line[3 * column.before], line[3 * column.after], column.share);
        };
        values.push_back(mix(across(row.before), across(row.after), row.share) / 127.5F - 1);
      }
    }
  }
  return values;
}

}  // namespace kinevox
