#include "media/clip_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "media/muxer.h"
#include "media/video_frames.h"

namespace kinevox {
namespace {

constexpr int kCrf = 19;
constexpr int kSoundBitRate = 192'000;

CodecContext make_picture_encoder(const VideoFormat& format) {
  CodecContext encoder = make_h264_encoder({format.width, format.height}, format.fps, kCrf);
  encoder->colorspace = AVCOL_SPC_BT709;
  encoder->color_primaries = AVCOL_PRI_BT709;
  encoder->color_trc = AVCOL_TRC_BT709;
  encoder->color_range = AVCOL_RANGE_MPEG;
  encoder->sample_aspect_ratio = {1, 1};
  encoder->thread_count = 0;  // One for each processor.
  return encoder;
}

CodecContext make_sound_encoder() {
  CodecContext encoder = make_encoder("aac");
  av_channel_layout_default(&encoder->ch_layout, 2);
  encoder->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder->sample_rate = ClipEncoder::kSampleRate;
  encoder->time_base = {1, ClipEncoder::kSampleRate};
  encoder->bit_rate = kSoundBitRate;
  return encoder;
}

}  // namespace

class ClipEncoder::Impl {
 public:
  Impl(int fd, std::string name, const VideoFormat& format, const std::string& comment)
      : format_(format),
        muxer_(fd, std::move(name), "mp4"),
        pictures_(make_picture_encoder(format)),
        sound_(make_sound_encoder()),
        picture_stream_(muxer_.add_stream(*pictures_)),
        sound_stream_(muxer_.add_stream(*sound_)),
        colours_({format.width, format.height}, SWS_CS_ITU709) {
    if (!comment.empty()) muxer_.set_metadata("comment", comment);
    // The length is known, so room is left for the index and the file needs no second pass. A packet has at most an
    // entry in each of six tables.
    const std::int64_t packets = format.frames + samples_until(format.frames) / sound_->frame_size + 4;
    muxer_.set_options(muxer_.seekable() ? fmt::format("moov_size={}", 4096 + comment.size() + 48 * packets)
                                         : "movflags=frag_keyframe+delay_moov+default_base_moof");
  }

  void set_sound(std::vector<float> samples) { samples_ = std::move(samples); }

  void write_frames(std::span<const std::uint8_t> rgb) {
    const std::size_t frame_bytes = std::size_t{3} * format_.width * format_.height;
    assert(rgb.size() % frame_bytes == 0);
    for (; !rgb.empty(); rgb = rgb.subspan(frame_bytes)) {
      const Frame frame = colours_.to_yuv(rgb.data(), 3 * format_.width);
      frame->pts = frames_sent_++;
      muxer_.send(picture_stream_, *pictures_, frame.get());
      while (samples_sent_ + sound_->frame_size <= samples_until(frames_sent_)) send_sound(sound_->frame_size);
    }
  }

  void finish() {
    assert(frames_sent_ == format_.frames);
    if (const std::int64_t rest = samples_until(frames_sent_) - samples_sent_; rest > 0)
      send_sound(static_cast<int>(rest));
    muxer_.send(picture_stream_, *pictures_, nullptr);
    muxer_.send(sound_stream_, *sound_, nullptr);
    muxer_.finish();
  }

 private:
  std::int64_t samples_until(int frames) const { return av_rescale_q(frames, pictures_->time_base, sound_->time_base); }

  void send_sound(int count) {
    const Frame frame = make_audio_frame(*sound_, samples_sent_, count);
    for (int channel = 0; channel < 2; ++channel) {
      auto* plane = reinterpret_cast<float*>(frame->data[channel]);
      for (int i = 0; i < count; ++i) {
        const std::size_t at = 2 * (samples_sent_ + i) + channel;
        plane[i] = at < samples_.size() ? std::clamp(samples_[at], -1.F, 1.F) : 0;
      }
    }
    samples_sent_ += count;
    muxer_.send(sound_stream_, *sound_, frame.get());
  }

  VideoFormat format_;
  Muxer muxer_;
  CodecContext pictures_, sound_;
  int picture_stream_, sound_stream_;
  ColourConverter colours_;
  std::vector<float> samples_;
  int frames_sent_ = 0;
  std::int64_t samples_sent_ = 0;
};

ClipEncoder::ClipEncoder(int fd, std::string name, const VideoFormat& format, const std::string& comment)
    : impl_(std::make_unique<Impl>(fd, std::move(name), format, comment)) {}

ClipEncoder::~ClipEncoder() = default;

void ClipEncoder::set_sound(std::vector<float> samples) { impl_->set_sound(std::move(samples)); }

void ClipEncoder::write_frames(std::span<const std::uint8_t> rgb) { impl_->write_frames(rgb); }

void ClipEncoder::finish() { impl_->finish(); }

}  // namespace kinevox
