#include "media/footage.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "media/footage_index.h"
#include "media/tone_map.h"
#include "media/video_frames.h"

namespace kinevox {
namespace {

constexpr int kLongestSide = 16384;  // x264's.

const std::int32_t* display_matrix(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* data = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return data != nullptr ? reinterpret_cast<const std::int32_t*>(data->data) : nullptr;
#else
  return reinterpret_cast<const std::int32_t*>(av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr));
#endif
}

// The matrix takes (x, y) to (m0·x + m3·y, m1·x + m4·y).
Turn turn_of(const AVStream& stream) {
  const std::int32_t* m = display_matrix(stream);
  if (m == nullptr) return {};
  if (std::llabs(m[1]) > std::llabs(m[0])) return {.transpose = true, .flip_across = m[3] < 0, .flip_down = m[1] < 0};
  return {.flip_across = m[0] < 0, .flip_down = m[4] < 0};
}

double pixel_aspect_of(const AVStream& stream, const AVFrame& frame) {
  const AVRational aspect = stream.sample_aspect_ratio.num > 0 ? stream.sample_aspect_ratio : frame.sample_aspect_ratio;
  return aspect.num > 0 && aspect.den > 0 ? std::clamp(av_q2d(aspect), 0.25, 4.0) : 1;
}

bool is_interlaced(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
}

Frame first_frame(const std::filesystem::path& path, const std::string& field, int stream) {
  Demuxer demuxer(path, field, Demuxer::Kind::clip);
  Frame frame = Decoder(demuxer, stream).next();
  if (!frame) throw demuxer.damaged();
  return frame;
}

std::vector<std::string> warnings_for(const Demuxer& demuxer, const AVFrame& frame) {
  const auto count = [&](AVMediaType type) {
    return std::ranges::count_if(demuxer.streams(),
                                 [&](const AVStream* stream) { return stream->codecpar->codec_type == type; });
  };
  std::vector<std::string> warnings;
  if (is_hdr(frame.color_trc)) warnings.emplace_back("The clip is HDR, and the result is tone-mapped to SDR.");
  if (count(AVMEDIA_TYPE_AUDIO) > 1)
    warnings.emplace_back("The clip has several sound tracks, and only its main one is kept.");
  if (count(AVMEDIA_TYPE_SUBTITLE) > 0) warnings.emplace_back("The clip's subtitles are not kept.");
  return warnings;
}

}  // namespace

Size FootageIndex::shown_size(const AVFrame& frame) const {
  const int width =
      pixel_aspect == 1 ? frame.width : 2 * std::max(1, static_cast<int>(std::lround(frame.width * pixel_aspect / 2)));
  return turn.transpose ? Size{frame.height, width} : Size{width, frame.height};
}

Footage::Footage(const std::filesystem::path& path, std::string field) {
  require_plain_file(path, field);
  Demuxer demuxer(path, field, Demuxer::Kind::clip);
  const std::optional<int> picture = demuxer.picture_stream();
  if (!picture) throw demuxer.refusal("holds no moving picture", "Give a video file.");
  const std::optional<int> sound = demuxer.sound_stream();
  FootageScan scan = scan_footage(demuxer, *picture, sound);
  const Frame frame = first_frame(path, field, *picture);

  const AVStream& stream = *demuxer.streams()[*picture];
  FootageIndex index{.path = path,
                     .field = std::move(field),
                     .picture_stream = *picture,
                     .time_base = stream.time_base,
                     .stamps = std::move(scan.stamps),
                     .timeline = Timeline(scan.times),
                     .pixel_aspect = pixel_aspect_of(stream, *frame),
                     .turn = turn_of(stream),
                     .interlaced = is_interlaced(*frame)};
  if (scan.times.sound) {
    const AVCodecParameters& stated = *demuxer.streams()[*sound]->codecpar;
    index.sound_stream = *sound;
    index.sound = nearest_clip_sound({stated.sample_rate, stated.ch_layout.nb_channels});
  }
  const Size size = index.shown_size(*frame);
  if (std::max(size.width, size.height) > kLongestSide) {
    throw demuxer.refusal("has a side of over 16384 pixels", "Scale it down first.");
  }
  index.warnings = warnings_for(demuxer, *frame);
  format_ = {size.width, size.height, index.timeline.slots(index.timeline.fps), index.timeline.fps};
  index_ = std::make_shared<const FootageIndex>(std::move(index));
}

VideoFormat Footage::own_format() const {
  return {format_.width, format_.height, static_cast<int>(index_->timeline.times.size()), index_->timeline.own_rate};
}

double Footage::duration() const { return index_->timeline.duration; }

std::optional<SoundFormat> Footage::sound() const { return index_->sound; }

int Footage::first_to_replace(FrameSpan span) const {
  const Timeline& timeline = index_->timeline;
  const auto before = [&](int slot) { return timeline.frames_before(slot, format_.fps); };
  const int earlier = before(span.first);
  if (before(span.end) > earlier || timeline.is_held(timeline.frame_at(span.first, format_.fps))) return span.first;
  while (span.first > 0 && before(span.first) == earlier) --span.first;
  return span.first;
}

std::vector<std::string> Footage::warnings() const {
  std::vector<std::string> warnings = index_->warnings;
  if (yuv_format_for({format_.width, format_.height}) != AV_PIX_FMT_YUV420P) {
    warnings.emplace_back(
        "The clip has a side of odd length. A result of that size is in 4:4:4, which some players refuse.");
  }
  return warnings;
}

Footage Footage::conformed(Size size, Fraction fps, Fit fit) const {
  Footage footage = *this;
  footage.format_ = {size.width, size.height, index_->timeline.slots(fps), fps};
  footage.fit_ = fit;
  return footage;
}

}  // namespace kinevox
