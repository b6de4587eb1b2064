#include "media/sound_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kinevox {
namespace {

constexpr int kMinSampleRate = 1000;
constexpr int kMaxSampleRate = 768'000;

template <class T>
std::vector<float> interleave(const AVFrame& frame, double zero, double full_scale) {
  const int channels = frame.ch_layout.nb_channels;
  const bool planar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  std::vector<float> samples(static_cast<std::size_t>(frame.nb_samples) * channels);
  for (int c = 0; c < channels; ++c) {
    const T* plane = reinterpret_cast<const T*>(frame.extended_data[planar ? c : 0]);
    for (int i = 0; i < frame.nb_samples; ++i) {
      samples[i * channels + c] = static_cast<float>((plane[planar ? i : i * channels + c] - zero) / full_scale);
    }
  }
  return samples;
}

std::vector<float> samples_of(const AVFrame& frame) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8:
      return interleave<std::uint8_t>(frame, 0x1p7, 0x1p7);
    case AV_SAMPLE_FMT_S16:
      return interleave<std::int16_t>(frame, 0, 0x1p15);
    case AV_SAMPLE_FMT_S32:
      return interleave<std::int32_t>(frame, 0, 0x1p31);
    case AV_SAMPLE_FMT_S64:
      return interleave<std::int64_t>(frame, 0, 0x1p63);
    case AV_SAMPLE_FMT_FLT:
      return interleave<float>(frame, 0, 1);
    case AV_SAMPLE_FMT_DBL:
      return interleave<double>(frame, 0, 1);
    default:
      throw std::logic_error("FFmpeg decoded to a sample format that is not known here");
  }
}

int required_stream(const Demuxer& demuxer) {
  const std::optional<int> stream = demuxer.sound_stream();
  if (!stream) throw holds_no_sound(demuxer);
  return *stream;
}

}  // namespace

SoundDecoder::SoundDecoder(Demuxer& demuxer) : SoundDecoder(demuxer, required_stream(demuxer)) {}

SoundDecoder::SoundDecoder(Demuxer& demuxer, int stream)
    : demuxer_(demuxer), decoder_(demuxer, stream), time_base_(demuxer.streams()[stream]->time_base) {}

std::optional<DecodedSound> SoundDecoder::next() {
  const Frame frame = decoder_.next();
  if (!frame) return std::nullopt;
  if (frame->sample_rate < kMinSampleRate || frame->sample_rate > kMaxSampleRate) throw demuxer_.damaged();
  const AVChannelLayout& layout = frame->ch_layout;
  DecodedSound sound{.samples = samples_of(*frame),
                     .format = {.sample_rate = frame->sample_rate,
                                .channels = layout.nb_channels,
                                .speakers = layout.order == AV_CHANNEL_ORDER_NATIVE ? layout.u.mask : 0}};
  if (!std::ranges::all_of(sound.samples, [](float x) { return std::isfinite(x); })) throw demuxer_.damaged();
  if (frame->pts != AV_NOPTS_VALUE) sound.time = frame->pts * av_q2d(time_base_);
  return sound;
}

Error holds_no_sound(const Demuxer& demuxer) {
  return demuxer.refusal("holds no sound", "Give a recording that plays.");
}

Error longer_than(const Demuxer& demuxer, double max_seconds) {
  return demuxer.refusal(fmt::format("is longer than the limit of {:g} seconds", max_seconds),
                         "Cut out a shorter part and give that.");
}

}  // namespace kinevox
