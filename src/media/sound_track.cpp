#include "media/sound_track.h"

#include <algorithm>
#include <cmath>
#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

namespace kinevox {
namespace {

CodecContext make_aac_encoder(const SoundFormat& format, int bit_rate_per_channel) {
  CodecContext encoder = make_encoder("aac");
  av_channel_layout_default(&encoder->ch_layout, format.channels);
  encoder->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder->sample_rate = format.sample_rate;
  encoder->time_base = {1, format.sample_rate};
  // AAC has room for six bits a sample, and the encoder slows badly as it nears that.
  encoder->bit_rate = std::min(bit_rate_per_channel, 4 * format.sample_rate) * format.channels;
  // The default coder is for low bit rates, and at these it puts clicks in a clean tone.
  check_av(av_opt_set(encoder->priv_data, "aac_coder", "fast", 0), "choose AAC's coder");
  return encoder;
}

}  // namespace

SoundTrack::SoundTrack(Muxer& muxer, const SoundFormat& format, int bit_rate_per_channel)
    : muxer_(muxer),
      format_(format),
      encoder_(make_aac_encoder(format, bit_rate_per_channel)),
      stream_(muxer.add_stream(*encoder_)) {}

void SoundTrack::add(std::vector<float> samples) {
  const std::int64_t count = std::ssize(samples) / format_.channels;
  stretches_.push_back({.left = count, .samples = std::move(samples)});
  added_ += count;
}

void SoundTrack::add(SoundReader reader, std::int64_t count) {
  if (count <= 0) return;
  stretches_.push_back({.left = count, .reader = std::move(reader)});
  added_ += count;
}

void SoundTrack::advance(double seconds) {
  const std::int64_t end = std::min<std::int64_t>(added_, std::llround(seconds * format_.sample_rate));
  while (sent_ + encoder_->frame_size <= end) send(encoder_->frame_size);
}

void SoundTrack::finish(double seconds) {
  const std::int64_t end = std::llround(seconds * format_.sample_rate);
  while (sent_ < end) send(static_cast<int>(std::min<std::int64_t>(encoder_->frame_size, end - sent_)));
  muxer_.send(stream_, *encoder_, nullptr);
}

std::int64_t SoundTrack::packets_in(double seconds) const {
  return std::llround(seconds * format_.sample_rate) / encoder_->frame_size + 4;
}

std::vector<float> SoundTrack::take(std::int64_t count) {
  const int channels = format_.channels;
  std::vector<float> samples(count * channels);
  for (std::int64_t done = 0; done < count && !stretches_.empty();) {
    Stretch& stretch = stretches_.front();
    const std::int64_t part = std::min(count - done, stretch.left);
    if (stretch.reader) {
      std::ranges::copy(stretch.reader->read(part), samples.begin() + done * channels);
    } else {
      std::copy_n(stretch.samples.end() - stretch.left * channels, part * channels, samples.begin() + done * channels);
    }
    done += part;
    stretch.left -= part;
    if (stretch.left == 0) stretches_.pop_front();
  }
  return samples;
}

void SoundTrack::send(int count) {
  const std::vector<float> samples = take(count);
  const Frame frame = make_audio_frame(*encoder_, sent_, count);
  for (int channel = 0; channel < format_.channels; ++channel) {
    auto* plane = reinterpret_cast<float*>(frame->extended_data[channel]);
    for (int i = 0; i < count; ++i) plane[i] = std::clamp(samples[i * format_.channels + channel], -1.F, 1.F);
  }
  sent_ += count;
  muxer_.send(stream_, *encoder_, frame.get());
}

}  // namespace kinevox
