#include "media/footage_scan.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace kinevox {
namespace {

constexpr double kMostSeconds = 24 * 3600;

bool is_in(const Demuxer& demuxer, std::string_view format) {
  return std::string_view(demuxer.container().iformat->name).starts_with(format);
}

Error cut_short(const Demuxer& demuxer) {
  return demuxer.refusal("is cut short", "Copy, download or export it again.");
}

// An index at the start of a file outlives what it points to.
void check_index(const Demuxer& demuxer) {
  const std::int64_t size = avio_size(demuxer.container().pb);
  for (AVStream* stream : demuxer.streams()) {
    const AVIndexEntry* last = avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
    if (last != nullptr && last->pos + last->size > size) throw cut_short(demuxer);
  }
}

// Whether the file is Matroska, and has all the bytes that its Segment element claims. This moves the demuxer's place.
bool has_whole_segment(const Demuxer& demuxer) {
  if (!is_in(demuxer, "matroska")) return false;
  AVIOContext* io = demuxer.container().pb;
  const auto element_end = [&] {  // An id of four bytes, then a size whose leading zeros count its further bytes.
    avio_rb32(io);
    const auto first = static_cast<std::uint8_t>(avio_r8(io));
    const int more = std::min(std::countl_zero(first), 7);
    std::int64_t size = first & (0x7F >> more);
    for (int i = 0; i < more; ++i) size = size << 8 | avio_r8(io);
    return avio_tell(io) + size;
  };
  avio_seek(io, 0, SEEK_SET);
  avio_seek(io, element_end(), SEEK_SET);
  return element_end() <= avio_size(io);
}

double stated_length(const Demuxer& demuxer, const AVStream& picture) {
  const AVFormatContext& container = demuxer.container();
  if (is_in(demuxer, "avi")) return picture.nb_frames * av_q2d(picture.time_base);
  if (is_in(demuxer, "mov") || container.duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return 0;
  return static_cast<double>(container.duration) / AV_TIME_BASE;
}

class PictureScan {
 public:
  PictureScan(const Demuxer& demuxer, const AVStream& stream)
      : demuxer_(demuxer), stream_(stream), tick_(av_q2d(stream.time_base)) {}

  void add(const AVPacket& packet) {
    const bool key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
    if (packet.size == 0 || (!key && !started_))
      return;  // A capture may begin anywhere, and shows from a key frame on.
    started_ = true;
    if (packet.dts != AV_NOPTS_VALUE) {
      if (!decoded_.empty() && (decoded_.back() - packet.dts) * tick_ > 1) {
        throw demuxer_.refusal("has times that jump back, as recordings do that were joined byte by byte",
                               "Export it again as one clip.");
      }
      decoded_.push_back(packet.dts);
    }
    if (packet.duration > 0 && (packet.pts == AV_NOPTS_VALUE || packet.pts >= last_shown_))
      last_ticks_ = packet.duration;
    if (packet.pts == AV_NOPTS_VALUE) {
      unstamped_ = true;
      return;
    }
    last_shown_ = std::max(last_shown_, packet.pts);
    if (key) stamps_.keys.push_back({packet.pts, packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts});
    const bool edited_out = (packet.flags & AV_PKT_FLAG_DISCARD) != 0;
    if (!edited_out && !stamps_.keys.empty() && packet.pts >= stamps_.keys[0].shown)
      stamps_.frames.push_back(packet.pts);
  }

  FootageScan finish() {
    // AVI and ASF have only the times of decoding, which are those of showing in another order.
    if (unstamped_ && (is_in(demuxer_, "avi") || is_in(demuxer_, "asf"))) stamps_ = {.frames = std::move(decoded_)};
    std::vector<std::int64_t>& frames = stamps_.frames;
    std::ranges::sort(frames);
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
    if (frames.empty()) throw demuxer_.refusal("holds no frames, or is cut short", "Give a clip that plays.");
    std::ranges::sort(stamps_.keys, {}, &FrameStamps::Key::shown);

    FileTimes times{.end = (frames.back() + last_frame_ticks()) * tick_, .tick = tick_};
    for (const std::int64_t stamp : frames) times.frames.push_back(stamp * tick_);
    for (const AVRational rate : {stream_.r_frame_rate, stream_.avg_frame_rate}) {
      times.stated_rates.push_back({rate.num, rate.den});
    }
    return {std::move(stamps_), std::move(times)};
  }

 private:
  // The median time from one frame to the next.
  double usual_ticks() const {
    if (stamps_.frames.size() < 2) return 1 / kDefaultFps.value() / tick_;
    std::vector<std::int64_t> gaps(stamps_.frames.size());
    std::adjacent_difference(stamps_.frames.begin(), stamps_.frames.end(), gaps.begin());
    const auto middle = gaps.begin() + std::ssize(gaps) / 2;
    std::nth_element(gaps.begin() + 1, middle, gaps.end());
    return *middle;
  }

  double last_frame_ticks() const {
    const std::vector<std::int64_t>& frames = stamps_.frames;
    if (!is_in(demuxer_, "mov")) return last_ticks_ > 0 ? last_ticks_ : usual_ticks();
    // A packet's duration in MP4 is the wait for the next to be decoded, which B-frames make another frame's.
    const double stated = stream_.duration != AV_NOPTS_VALUE ? stream_.duration - (frames.back() - frames.front()) : 0;
    const bool reordered = stream_.codecpar->video_delay > 0;
    if (!reordered && last_ticks_ > 0) return last_ticks_;
    return stated > 0 && frames.size() == decoded_.size() ? stated : usual_ticks();
  }

  const Demuxer& demuxer_;
  const AVStream& stream_;
  double tick_;
  FrameStamps stamps_;
  std::vector<std::int64_t> decoded_;
  bool started_ = false;
  bool unstamped_ = false;
  std::int64_t last_shown_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t last_ticks_ = 0;
};

}  // namespace

FootageScan scan_footage(Demuxer& demuxer, int picture_stream, std::optional<int> sound_stream) {
  check_index(demuxer);
  const AVStream& stream = *demuxer.streams()[picture_stream];
  PictureScan pictures(demuxer, stream);
  std::optional<FileTimes::Interval> sound;
  double file_end = 0;
  while (const Packet packet = demuxer.next()) {
    if (packet->stream_index == picture_stream) pictures.add(*packet);
    const std::int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (stamp == AV_NOPTS_VALUE || (packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    const double tick = av_q2d(demuxer.streams()[packet->stream_index]->time_base);
    const double end = stamp * tick + packet->duration * tick;
    file_end = std::max(file_end, end);
    if (packet->stream_index != sound_stream) continue;
    if (!sound) sound = {stamp * tick, end};
    sound->end = std::max(sound->end, end);
  }
  FootageScan scan = pictures.finish();
  if (const double stated = stated_length(demuxer, stream); std::max(file_end, scan.times.end) < stated - 0.5) {
    if (!has_whole_segment(demuxer)) throw cut_short(demuxer);
    scan.times.end = stated;  // A screen recorder writes nothing while the last picture stands still.
  }
  scan.times.sound = sound;
  if (scan.times.duration() > kMostSeconds) {
    throw demuxer.refusal("lasts over 24 hours, or its times are damaged", "Cut out a shorter part and give that.");
  }
  return scan;
}

}  // namespace kinevox
