#include "media/audio_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

#include "media/muxer.h"
#include "media/resampler.h"
#include "media/tempo.h"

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

Recipe recipe_for(AudioFormat format, int wanted_rate) {
  const int rate = supported_rate(format, wanted_rate);
  const int mpeg_bit_rate = std::min(4 * rate, 128'000);
  switch (format) {
    case AudioFormat::wav:
      return {"wav", "pcm_s16le", AV_SAMPLE_FMT_S16, rate, 0, "rf64=auto"};
    case AudioFormat::pcm:
      return {"s16le", "pcm_s16le", AV_SAMPLE_FMT_S16, rate};
    case AudioFormat::flac:
      return {"flac", "flac", AV_SAMPLE_FMT_S16, rate};
    case AudioFormat::mp3:
      return {"mp3", "libmp3lame", AV_SAMPLE_FMT_FLTP, rate, mpeg_bit_rate};
    case AudioFormat::opus:
      return {"opus", "libopus", AV_SAMPLE_FMT_FLT, rate, 64'000, "", "page_duration=60000"};
    case AudioFormat::aac:
      return {"adts", "aac", AV_SAMPLE_FMT_FLTP, rate, mpeg_bit_rate};
    case AudioFormat::m4a:
    case AudioFormat::m4b:
      return {"ipod",
              "aac",
              AV_SAMPLE_FMT_FLTP,
              rate,
              mpeg_bit_rate,
              "",
              "movflags=delay_moov+default_base_moof:frag_duration=200000"};
  }
  throw std::logic_error("an audio format has no recipe");
}

CodecContext encoder_for(const Recipe& recipe) {
  CodecContext encoder = make_encoder(recipe.encoder);
  av_channel_layout_default(&encoder->ch_layout, 1);
  encoder->sample_fmt = recipe.samples;
  encoder->sample_rate = recipe.sample_rate;
  encoder->time_base = {1, recipe.sample_rate};
  encoder->bit_rate = recipe.bit_rate;
  return encoder;
}

// The inverse of how every reader scales 16-bit samples, so that those which came from 16 bits return unchanged.
std::int16_t to_16_bits(float x) {
  return static_cast<std::int16_t>(std::lrint(std::clamp(x * 32768, -32768.F, 32767.F)));
}

void write_tags(const AudioTags& tags, AudioFormat format, Muxer& muxer) {
  if (most_chapters(format) == 0) return;
  if (format == AudioFormat::m4b) {
    muxer.set_options("brand='M4B '");
    muxer.set_metadata("media_type", "2");  // An audiobook, whose place a player keeps.
  }
  if (!tags.title.empty()) {
    muxer.set_metadata("title", tags.title);
    muxer.set_metadata("album", tags.title);
  }
  if (!tags.author.empty()) muxer.set_metadata("artist", tags.author);
  int number = 0;
  for (const AudioTags::Chapter& chapter : tags.chapters) {
    if (format != AudioFormat::opus && format != AudioFormat::flac) {
      muxer.add_chapter(chapter.title, chapter.start, chapter.end);
      continue;
    }
    // FFmpeg writes no chapters in FLAC, and in Ogg 5.1 rounds their seconds apart from their milliseconds.
    const std::int64_t ms = std::llround(1000 * chapter.start);
    const std::string key = fmt::format("CHAPTER{:03}", ++number);
    muxer.set_metadata(key.c_str(), fmt::format("{:02}:{:02}:{:02}.{:03}", ms / 3'600'000, ms / 60'000 % 60,
                                                ms / 1000 % 60, ms % 1000));
    muxer.set_metadata((key + "NAME").c_str(), chapter.title);
  }
}

}  // namespace

std::size_t most_chapters(AudioFormat format) {
  using enum AudioFormat;
  if (format == m4a || format == m4b) return std::numeric_limits<std::size_t>::max();
  return format == mp3 ? 255 : format == opus || format == flac ? 999 : 0;  // One byte counts them, or three digits.
}

class AudioEncoder::Impl {
 public:
  Impl(int fd, std::string name, AudioFormat format, const Recipe& recipe, int input_rate,
       const EncoderOptions& options)
      : muxer_(fd, std::move(name), recipe.muxer, options.stop),
        encoder_(encoder_for(recipe)),
        stream_(muxer_.add_stream(*encoder_)),
        tempo_(options.speed, input_rate),
        resampler_(input_rate, recipe.sample_rate) {
    muxer_.set_options(muxer_.seekable() ? recipe.file_options : recipe.stream_options);
    write_tags(options.tags, format, muxer_);
  }

  int sample_rate() const { return encoder_->sample_rate; }
  double duration() const { return static_cast<double>(position_) / sample_rate(); }

  void write(std::span<const float> samples) {
    resampler_.push(tempo_.push(samples), pending_);
    const std::size_t frame_size = encoder_->frame_size;
    encode_pending(frame_size == 0 ? pending_.size() : pending_.size() / frame_size * frame_size);
    muxer_.flush();
  }

  void finish() {
    resampler_.push(tempo_.finish(), pending_);
    resampler_.finish(pending_);
    encode_pending(pending_.size());
    muxer_.send(stream_, *encoder_, nullptr);
    muxer_.finish();
  }

 private:
  void encode_pending(std::size_t count) {
    const std::size_t step = encoder_->frame_size == 0 ? 16384 : encoder_->frame_size;  // PCM takes frames of any size.
    for (std::size_t start = 0; start < count; start += step) {
      muxer_.send(stream_, *encoder_,
                  make_frame(std::span(pending_).subspan(start, std::min(step, count - start))).get());
    }
    pending_.erase(pending_.begin(), pending_.begin() + count);
  }

  Frame make_frame(std::span<const float> samples) {
    Frame frame = make_audio_frame(*encoder_, position_, static_cast<int>(samples.size()));
    position_ += frame->nb_samples;
    if (encoder_->sample_fmt == AV_SAMPLE_FMT_S16) {
      std::ranges::transform(samples, reinterpret_cast<std::int16_t*>(frame->data[0]), to_16_bits);
    } else {
      std::ranges::transform(samples, reinterpret_cast<float*>(frame->data[0]),
                             [](float x) { return std::clamp(x, -1.F, 1.F); });
    }
    return frame;
  }

  Muxer muxer_;
  CodecContext encoder_;
  int stream_;
  Tempo tempo_;
  Resampler resampler_;
  std::vector<float> pending_;  // At the output's rate. Less than a frame, between calls.
  std::int64_t position_ = 0;
};

AudioEncoder::AudioEncoder(int fd, std::string name, AudioFormat format, int sample_rate, const EncoderOptions& options)
    : impl_(std::make_unique<Impl>(fd, std::move(name), format,
                                   recipe_for(format, options.sample_rate.value_or(sample_rate)), sample_rate,
                                   options)) {}

AudioEncoder::~AudioEncoder() = default;

int AudioEncoder::sample_rate() const { return impl_->sample_rate(); }

double AudioEncoder::duration() const { return impl_->duration(); }

void AudioEncoder::write(std::span<const float> samples) { impl_->write(samples); }

void AudioEncoder::finish() { impl_->finish(); }

}  // namespace kinevox
