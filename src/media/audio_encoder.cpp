#include "media/audio_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "base/error.h"
#include "media/ffmpeg.h"
#include "media/resampler.h"

extern "C" {
#include <libavutil/opt.h>
}

namespace kinevox {
namespace {

struct Recipe {
  const char* muxer;
  const char* encoder;
  AVSampleFormat samples;  // 16-bit or float. With one channel, planar is the same as packed.
  int sample_rate;
  int bit_rate = 0;
  const char* file_options = "";  // The muxer's.
  const char* stream_options = "";
};

Recipe recipe_for(AudioFormat format, int rate) {
  constexpr std::array kMpegRates = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000};
  const int mpeg_rate = *std::ranges::lower_bound(kMpegRates, std::min(rate, kMpegRates.back()));
  const int mpeg_bit_rate = std::min(4 * mpeg_rate, 128'000);
  switch (format) {
    case AudioFormat::wav:
      return {"wav", "pcm_s16le", AV_SAMPLE_FMT_S16, rate, 0, "rf64=auto"};
    case AudioFormat::pcm:
      return {"s16le", "pcm_s16le", AV_SAMPLE_FMT_S16, rate};
    case AudioFormat::flac:
      return {"flac", "flac", AV_SAMPLE_FMT_S16, rate};
    case AudioFormat::mp3:
      return {"mp3", "libmp3lame", AV_SAMPLE_FMT_FLTP, mpeg_rate, mpeg_bit_rate};
    case AudioFormat::opus:
      return {"opus", "libopus", AV_SAMPLE_FMT_FLT, 48000, 64'000, "", "page_duration=60000"};
    case AudioFormat::aac:
      return {"adts", "aac", AV_SAMPLE_FMT_FLTP, mpeg_rate, mpeg_bit_rate};
    case AudioFormat::m4a:
      return {"ipod",
              "aac",
              AV_SAMPLE_FMT_FLTP,
              mpeg_rate,
              mpeg_bit_rate,
              "",
              "movflags=delay_moov+default_base_moof:frag_duration=200000"};
  }
  throw std::logic_error("an audio format has no recipe");
}

Error missing_from_ffmpeg(std::string_view part) {
  return Error({.code = ErrorCode::unavailable,
                .field = "format",
                .cause = fmt::format("The FFmpeg libraries on this machine were built without {}.", part),
                .remedy = "Install a full FFmpeg, or choose another format."});
}

CodecContext open_encoder(const Recipe& recipe, bool global_header) {
  const AVCodec* codec = avcodec_find_encoder_by_name(recipe.encoder);
  if (codec == nullptr) throw missing_from_ffmpeg(recipe.encoder);
  CodecContext encoder(allocated(avcodec_alloc_context3(codec)));
  av_channel_layout_default(&encoder->ch_layout, 1);
  encoder->sample_fmt = recipe.samples;
  encoder->sample_rate = recipe.sample_rate;
  encoder->time_base = {1, recipe.sample_rate};
  encoder->bit_rate = recipe.bit_rate;
  encoder->flags |= AV_CODEC_FLAG_BITEXACT | (global_header ? AV_CODEC_FLAG_GLOBAL_HEADER : 0);
  check_av(avcodec_open2(encoder.get(), codec, nullptr), "open an encoder");
  return encoder;
}

// The inverse of how every reader scales 16-bit samples, so that those which came from 16 bits return unchanged.
std::int16_t to_16_bits(float x) {
  return static_cast<std::int16_t>(std::lrint(std::clamp(x * 32768, -32768.F, 32767.F)));
}

}  // namespace

class AudioEncoder::Impl {
 public:
  Impl(int fd, std::string name, const Recipe& recipe, int input_rate)
      : io_(fd, DescriptorIo::Mode::write, std::move(name)), resampler_(input_rate, recipe.sample_rate) {
    const AVOutputFormat* container = av_guess_format(recipe.muxer, nullptr, nullptr);
    if (container == nullptr) throw missing_from_ffmpeg(recipe.muxer);
    AVFormatContext* muxer = nullptr;
    check_av(avformat_alloc_output_context2(&muxer, container, nullptr, nullptr), "make a muxer");
    muxer_.reset(muxer);
    muxer->pb = io_.get();
    muxer->flags |= AVFMT_FLAG_BITEXACT;  // No version strings, and no random serial numbers.
    muxer->flush_packets = 0;             // write() flushes, once for all of its packets.
    if (const char* options = io_.seekable() ? recipe.file_options : recipe.stream_options; *options != '\0') {
      check_av(av_set_options_string(muxer->priv_data, options, "=", ":"), "set up a muxer");
    }

    encoder_ = open_encoder(recipe, (container->flags & AVFMT_GLOBALHEADER) != 0);
    stream_ = allocated(avformat_new_stream(muxer, nullptr));
    stream_->time_base = encoder_->time_base;
    check_av(avcodec_parameters_from_context(stream_->codecpar, encoder_.get()), "describe a stream");
  }

  int sample_rate() const { return encoder_->sample_rate; }

  void write(std::span<const float> samples) {
    resampler_.push(samples, pending_);
    const std::size_t frame_size = encoder_->frame_size;
    encode_pending(frame_size == 0 ? pending_.size() : pending_.size() / frame_size * frame_size);
    avio_flush(io_.get());
    io_.rethrow();
  }

  void finish() {
    resampler_.finish(pending_);
    encode_pending(pending_.size());
    send(nullptr);
    check(av_write_trailer(muxer_.get()), "finish the audio");
    // Some muxers end at the header, where whoever next writes to the descriptor would overwrite the audio.
    if (io_.seekable()) avio_seek(io_.get(), avio_size(io_.get()), SEEK_SET);
  }

 private:
  void check(int result, std::string_view action) const {
    io_.rethrow();
    check_av(result, action);
  }

  void encode_pending(std::size_t count) {
    if (!std::exchange(started_, true)) check(avformat_write_header(muxer_.get(), nullptr), "write a header");
    const std::size_t step = encoder_->frame_size == 0 ? 16384 : encoder_->frame_size;  // PCM takes frames of any size.
    for (std::size_t start = 0; start < count; start += step) {
      send(make_frame(std::span(pending_).subspan(start, std::min(step, count - start))).get());
    }
    pending_.erase(pending_.begin(), pending_.begin() + count);
  }

  Frame make_frame(std::span<const float> samples) {
    Frame frame(allocated(av_frame_alloc()));
    av_channel_layout_default(&frame->ch_layout, 1);
    frame->format = encoder_->sample_fmt;
    frame->sample_rate = encoder_->sample_rate;
    frame->nb_samples = static_cast<int>(samples.size());
    frame->pts = std::exchange(position_, position_ + frame->nb_samples);
    check_av(av_frame_get_buffer(frame.get(), /*align=*/0), "allocate an audio frame");
    if (encoder_->sample_fmt == AV_SAMPLE_FMT_S16) {
      std::ranges::transform(samples, reinterpret_cast<std::int16_t*>(frame->data[0]), to_16_bits);
    } else {
      std::ranges::transform(samples, reinterpret_cast<float*>(frame->data[0]),
                             [](float x) { return std::clamp(x, -1.F, 1.F); });
    }
    return frame;
  }

  // A null frame ends the stream.
  void send(const AVFrame* frame) {
    check_av(avcodec_send_frame(encoder_.get(), frame), "encode audio");
    const Packet packet(allocated(av_packet_alloc()));
    while (true) {
      const int result = avcodec_receive_packet(encoder_.get(), packet.get());
      if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
      check_av(result, "encode audio");
      av_packet_rescale_ts(packet.get(), encoder_->time_base, stream_->time_base);
      check(av_write_frame(muxer_.get(), packet.get()), "write audio");
    }
  }

  DescriptorIo io_;
  std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> muxer_{nullptr, avformat_free_context};
  AVStream* stream_ = nullptr;  // The muxer's.
  CodecContext encoder_;
  Resampler resampler_;
  std::vector<float> pending_;  // At the output's rate. Less than a frame, between calls.
  std::int64_t position_ = 0;
  bool started_ = false;
};

AudioEncoder::AudioEncoder(int fd, std::string name, AudioFormat format, int sample_rate)
    : impl_(std::make_unique<Impl>(fd, std::move(name), recipe_for(format, sample_rate), sample_rate)) {}

AudioEncoder::~AudioEncoder() = default;

int AudioEncoder::sample_rate() const { return impl_->sample_rate(); }

void AudioEncoder::write(std::span<const float> samples) { impl_->write(samples); }

void AudioEncoder::finish() { impl_->finish(); }

}  // namespace kinevox
