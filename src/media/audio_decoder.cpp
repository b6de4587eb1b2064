#include "media/audio_decoder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "media/ffmpeg.h"
#include "media/resampler.h"

extern "C" {
#include <libavutil/opt.h>
}

namespace kinevox {
namespace {

// Formats that hold their own sound. Playlists and manifests, which point to other files and hosts, are not among them.
constexpr const char* kContainers =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,tta,voc,"
    "w64,wav,wv";

constexpr int kMinSampleRate = 1000;
constexpr int kMaxSampleRate = 768'000;

// Probing a file decodes a little of each stream, and a picture in it could be of any size.
std::string audio_decoders() {
  std::string names;
  void* position = nullptr;
  while (const AVCodec* codec = av_codec_iterate(&position)) {
    if (codec->type == AVMEDIA_TYPE_AUDIO && av_codec_is_decoder(codec) != 0) names.append(codec->name).append(",");
  }
  return names;
}

template <class T>
std::vector<float> mean_of_channels(const AVFrame& frame, double zero, double full_scale) {
  const int channels = frame.ch_layout.nb_channels;
  const bool planar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  std::vector<float> mono(frame.nb_samples);
  for (std::size_t i = 0; i < mono.size(); ++i) {
    double sum = 0;
    for (int c = 0; c < channels; ++c) {
      sum += reinterpret_cast<const T*>(frame.extended_data[planar ? c : 0])[planar ? i : i * channels + c];
    }
    mono[i] = static_cast<float>((sum / channels - zero) / full_scale);
  }
  return mono;
}

// FFmpeg's own downmix weights the channels, and drops the one for bass.
std::vector<float> to_mono(const AVFrame& frame) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8:
      return mean_of_channels<std::uint8_t>(frame, 0x1p7, 0x1p7);
    case AV_SAMPLE_FMT_S16:
      return mean_of_channels<std::int16_t>(frame, 0, 0x1p15);
    case AV_SAMPLE_FMT_S32:
      return mean_of_channels<std::int32_t>(frame, 0, 0x1p31);
    case AV_SAMPLE_FMT_S64:
      return mean_of_channels<std::int64_t>(frame, 0, 0x1p63);
    case AV_SAMPLE_FMT_FLT:
      return mean_of_channels<float>(frame, 0, 1);
    case AV_SAMPLE_FMT_DBL:
      return mean_of_channels<double>(frame, 0, 1);
    default:
      throw std::logic_error("FFmpeg decoded to a sample format that is not known here");
  }
}

// On macOS, a file that is opened as /dev/stdin or /dev/fd/N is wherever its last reader left it.
Descriptor open_at_start(const std::filesystem::path& path) {
  Descriptor file = open_file(path, O_RDONLY);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

class Reader {
 public:
  Reader(const std::filesystem::path& path, const AudioWanted& wanted)
      : name_(path.string()),
        wanted_(wanted),
        file_(open_at_start(path)),
        io_(file_.get(), DescriptorIo::Mode::read, name_) {
    open_container(path.extension().string());
    open_decoder();
  }

  std::vector<float> read_all() {
    // A tag in the middle of an MP3, or a last packet that was cut, fails to decode and costs no sound to speak of.
    std::int64_t packets = 0;
    std::int64_t failures = 0;
    const Packet packet(allocated(av_packet_alloc()));
    int status = 0;
    while ((status = av_read_frame(container_.get(), packet.get())) >= 0) {
      if (packet->stream_index == stream_) {
        ++packets;
        failures += decode(packet.get()) ? 0 : 1;
      }
      av_packet_unref(packet.get());
    }
    io_.rethrow();
    decode(nullptr);
    if (resampler_) resampler_->finish(samples_);

    const bool reached_end = status == AVERROR_EOF || avio_feof(io_.get()) != 0;
    if (!reached_end || failures > 1 + packets / 100) throw damaged();
    if (samples_.empty()) throw refusal("holds no sound", "Give a recording that plays.");
    return std::move(samples_);
  }

 private:
  Error refusal(std::string_view problem, std::string remedy) const {
    return Error({.code = ErrorCode::invalid_request,
                  .field = wanted_.field,
                  .cause = fmt::format("{} {}.", name_, problem),
                  .remedy = std::move(remedy)});
  }

  Error damaged() const { return refusal("is damaged", "Copy or export the recording again."); }

  void open_container(const std::string& extension) {
    container_.reset(allocated(avformat_alloc_context()));
    container_->pb = io_.get();
    check_av(av_opt_set(container_.get(), "format_whitelist", kContainers, 0), "limit the formats");
    check_av(av_opt_set(container_.get(), "protocol_whitelist", "none", 0), "forbid other files");
    check_av(av_opt_set(container_.get(), "codec_whitelist", audio_decoders().c_str(), 0), "limit the codecs");
    // The extension helps only where the content leaves doubt, as in a very short MP3.
    const std::string hint = "recording" + extension;
    AVFormatContext* container = container_.release();  // A failure to open frees it.
    const int opened = avformat_open_input(&container, hint.c_str(), nullptr, nullptr);
    container_.reset(container);
    const bool understood = opened >= 0 && avformat_find_stream_info(container, nullptr) >= 0;
    io_.rethrow();
    if (!understood) {
      throw refusal("is not a recording in a known format, or is damaged",
                    "Give a WAV, MP3, FLAC, Ogg, M4A or other common audio file.");
    }
  }

  void open_decoder() {
    const AVCodec* codec = nullptr;
    stream_ = av_find_best_stream(container_.get(), AVMEDIA_TYPE_AUDIO, -1, -1, &codec, 0);
    if (stream_ == AVERROR_DECODER_NOT_FOUND) {
      throw refusal("is in a codec that this machine's FFmpeg lacks", "Convert it to WAV.");
    }
    if (stream_ < 0) throw refusal("holds no sound", "Give a recording that plays.");
    for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
      if (stream->index != stream_) stream->discard = AVDISCARD_ALL;
    }
    decoder_.reset(allocated(avcodec_alloc_context3(codec)));
    const AVStream& stream = *container_->streams[stream_];
    check_av(avcodec_parameters_to_context(decoder_.get(), stream.codecpar), "describe a stream");
    decoder_->pkt_timebase = stream.time_base;
    if (avcodec_open2(decoder_.get(), codec, nullptr) < 0) throw damaged();
  }

  // False if the packet is damaged. A null one drains the decoder.
  bool decode(const AVPacket* packet) {
    if (avcodec_send_packet(decoder_.get(), packet) < 0) return false;
    const Frame frame(allocated(av_frame_alloc()));
    int status = 0;
    while ((status = avcodec_receive_frame(decoder_.get(), frame.get())) >= 0) append(*frame);
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF;
  }

  void append(const AVFrame& frame) {
    if (frame.sample_rate < kMinSampleRate || frame.sample_rate > kMaxSampleRate) throw damaged();
    if (!resampler_ || frame.sample_rate != rate_) {  // Joined files may change rate part way.
      if (resampler_) resampler_->finish(samples_);
      rate_ = frame.sample_rate;
      resampler_.emplace(rate_, wanted_.sample_rate);
    }
    const std::vector<float> mono = to_mono(frame);
    if (!std::ranges::all_of(mono, [](float x) { return std::isfinite(x); })) throw damaged();
    resampler_->push(mono, samples_);
    if (samples_.size() > static_cast<std::size_t>(wanted_.max_seconds) * wanted_.sample_rate) {
      throw refusal(fmt::format("is longer than the limit of {} seconds", wanted_.max_seconds),
                    "Cut out a shorter part and give that.");
    }
  }

  std::string name_;
  AudioWanted wanted_;
  Descriptor file_;
  DescriptorIo io_;
  std::unique_ptr<AVFormatContext, FreeWith<avformat_close_input>> container_;
  int stream_ = 0;
  CodecContext decoder_;
  int rate_ = 0;
  std::optional<Resampler> resampler_;
  std::vector<float> samples_;
};

}  // namespace

std::vector<float> decode_audio(const std::filesystem::path& path, const AudioWanted& wanted) {
  return Reader(path, wanted).read_all();
}

}  // namespace kinevox
