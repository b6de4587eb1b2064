#include "media/clip_encoder.h"

#include <fmt/core.h>

#include <array>
#include <cassert>
#include <set>
#include <utility>

#include "media/clip_clock.h"
#include "media/frame_converter.h"
#include "media/own_frames.h"
#include "media/sound_track.h"

namespace kinevox {
namespace {

struct Quality {
  int crf;
  int bit_rate_per_channel;
};

constexpr Quality kForNewClips = {19, 96'000};
constexpr Quality kForFootage = {14, 128'000};

Quality quality_for(const ClipOptions& options) { return options.sources.empty() ? kForNewClips : kForFootage; }

CodecContext set_up(CodecContext encoder, const ClipClock& clock) {
  encoder->time_base = clock.time_base();
  if (clock.even()) {
    encoder->framerate = av_inv_q(clock.time_base());
  } else {
    encoder->max_b_frames = 0;  // MP4 times frames in the order of decoding, so with these its length would be off.
  }
  encoder->colorspace = AVCOL_SPC_BT709;
  encoder->color_primaries = AVCOL_PRI_BT709;
  encoder->color_trc = AVCOL_TRC_BT709;
  encoder->color_range = AVCOL_RANGE_MPEG;
  encoder->sample_aspect_ratio = {1, 1};
  encoder->thread_count = 0;  // One for each processor.
  return encoder;
}

}  // namespace

class ClipEncoder::Impl {
 public:
  Impl(int fd, std::string name, const VideoFormat& format, const std::string& comment, const ClipOptions& options)
      : format_(format),
        clock_(format, options.sources),
        muxer_(fd, std::move(name), "mp4"),
        picture_stream_(add_picture_stream(options)),
        colours_({format.width, format.height}, SWS_CS_ITU709) {
    if (options.sound) sound_.emplace(muxer_, *options.sound, quality_for(options).bit_rate_per_channel);
    if (!comment.empty()) muxer_.set_metadata("comment", comment);
    const std::int64_t packets =
        clock_.most_frames() + (sound_ ? sound_->packets_in(format.frames / format.fps.value()) : 0);
    muxer_.lead_with_index(packets, comment.size());
  }

  SoundTrack& sound() { return sound_.value(); }
  std::string encoder_name() const { return pictures_->codec->name; }

  // `source` is null for frames that replace none.
  void write_frames(std::span<const std::uint8_t> rgb, const Footage* source, int slot) {
    const std::size_t frame_bytes = std::size_t{3} * format_.width * format_.height;
    assert(rgb.size() % frame_bytes == 0);
    for (; !rgb.empty(); rgb = rgb.subspan(frame_bytes)) {
      const Frame frame = colours_.to_yuv(rgb.data(), 3 * format_.width);
      const auto showings = source != nullptr ? clock_.show(*source, slot++, /*changes=*/true) : clock_.show_new();
      for (const ClipClock::Showing& showing : showings) send(*frame, showing.tick);
      advance_sound();
    }
  }

  void copy_frames(const Footage& source, FrameSpan span, const std::function<void(int)>& advanced) {
    OwnFrames frames(source.index());
    FrameConverter converter(source, {format_.width, format_.height});
    for (int slot = span.first; slot < span.end; ++slot) {
      for (const ClipClock::Showing& showing : clock_.show(source, slot, /*changes=*/slot == span.first)) {
        send(*converter.to_yuv(frames.at(showing.frame)), showing.tick);
      }
      advance_sound();
      advanced(slot + 1 - span.first);
    }
  }

  VideoFormat written() const {
    if (frames_written_ == clock_.slots()) return {format_.width, format_.height, frames_written_, format_.fps};
    const AVRational rate = av_d2q(frames_written_ / clock_.seconds(), 1'000'000);
    return {format_.width, format_.height, frames_written_, {rate.num, rate.den}};
  }

  void finish() {
    assert(clock_.slots() == format_.frames);
    muxer_.send(picture_stream_, *pictures_, nullptr, std::max<std::int64_t>(1, clock_.end() - last_tick_));
    if (sound_) sound_->finish(clock_.seconds());
    muxer_.finish();
  }

 private:
  // Only opening NVENC tells whether the chip has one, the driver is new enough and a session is free. That makes a
  // CUDA context, which is slow, so what has failed is not tried again.
  int add_picture_stream(const ClipOptions& options) {
    const Size size{format_.width, format_.height};
    const int crf = quality_for(options).crf;
    const auto add = [&](CodecContext encoder) {
      pictures_ = set_up(std::move(encoder), clock_);
      return muxer_.add_stream(*pictures_);
    };
    thread_local std::set<std::array<int, 3>> failed;
    if (options.gpu && !failed.contains({*options.gpu, size.width, size.height})) {
      CodecContext nvenc = make_nvenc_encoder(size, format_.fps, crf, *options.gpu);
      try {
        if (nvenc) return add(std::move(nvenc));
      } catch (const std::exception&) {  // With no session free, that is bad_alloc.
        failed.insert({*options.gpu, size.width, size.height});
      }
    }
    return add(make_h264_encoder(size, format_.fps, crf));
  }

  void send(AVFrame& frame, std::int64_t tick) {
    last_tick_ = frame.pts = std::max(tick, last_tick_ + 1);
    muxer_.send(picture_stream_, *pictures_, &frame);
    ++frames_written_;
  }

  void advance_sound() {
    if (sound_) sound_->advance(clock_.seconds());
  }

  VideoFormat format_;
  ClipClock clock_;
  Muxer muxer_;
  CodecContext pictures_;
  int picture_stream_;
  ColourConverter colours_;
  std::optional<SoundTrack> sound_;
  std::int64_t last_tick_ = -1;
  int frames_written_ = 0;
};

ClipEncoder::ClipEncoder(int fd, std::string name, const VideoFormat& format, const std::string& comment,
                         const ClipOptions& options)
    : impl_(std::make_unique<Impl>(fd, std::move(name), format, comment, options)) {}

ClipEncoder::~ClipEncoder() = default;

void ClipEncoder::add_sound(std::vector<float> samples) { impl_->sound().add(std::move(samples)); }

void ClipEncoder::add_sound(SoundReader reader, std::int64_t count) { impl_->sound().add(std::move(reader), count); }

void ClipEncoder::write_frames(std::span<const std::uint8_t> rgb) { impl_->write_frames(rgb, nullptr, 0); }

void ClipEncoder::replace_frames(const Footage& source, int first, std::span<const std::uint8_t> rgb) {
  impl_->write_frames(rgb, &source, first);
}

void ClipEncoder::copy_frames(const Footage& source, FrameSpan span, const std::function<void(int)>& advanced) {
  impl_->copy_frames(source, span, advanced);
}

std::string ClipEncoder::encoder_name() const { return impl_->encoder_name(); }

VideoFormat ClipEncoder::written() const { return impl_->written(); }

void ClipEncoder::finish() { impl_->finish(); }

}  // namespace kinevox
