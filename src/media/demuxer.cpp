#include "media/demuxer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <tuple>
#include <utility>
#include <vector>

extern "C" {
#include <libavutil/opt.h>
}

namespace kinevox {
namespace {

// Formats that hold their own media. Playlists and manifests, which point to other files and hosts, are not among them.
constexpr const char* kContainers =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,dv,eac3,flac,flv,gif,ivf,loas,matroska,mov,mp3,mpeg,mpegts,mxf,nistsphere,"
    "ogg,tta,voc,w64,wav,wv";

constexpr std::int64_t kMostPixels = 8192 * 8192;
constexpr int kMostFailuresInARow = 200;

// Probing a file decodes a little of each stream, and a picture in it could be of any size.
std::string audio_decoders() {
  std::string names;
  void* position = nullptr;
  while (const AVCodec* codec = av_codec_iterate(&position)) {
    if (codec->type == AVMEDIA_TYPE_AUDIO && av_codec_is_decoder(codec) != 0) names.append(codec->name).append(",");
  }
  return names;
}

bool find_stream_info(AVFormatContext& container) {
  std::vector<AVDictionary*> options(container.nb_streams);
  for (AVDictionary*& option : options) av_dict_set_int(&option, "max_pixels", kMostPixels, 0);
  const int result = avformat_find_stream_info(&container, options.data());
  for (AVDictionary*& option : options) av_dict_free(&option);
  return result >= 0;
}

// On macOS, a file that is opened as /dev/stdin or /dev/fd/N is wherever its last reader left it. There two readers
// share one position too, so DescriptorIo keeps its own.
Descriptor open_at_start(const std::filesystem::path& path) {
  Descriptor file = open_file(path, O_RDONLY);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

}  // namespace

Error unusable_file(const std::filesystem::path& path, std::string field, std::string_view problem,
                    std::string remedy) {
  return Error({.code = ErrorCode::invalid_request,
                .field = std::move(field),
                .cause = fmt::format("{} {}.", path.string(), problem),
                .remedy = std::move(remedy)});
}

void require_plain_file(const std::filesystem::path& path, const std::string& field) {
  std::error_code left_for_opening;
  if (std::filesystem::is_other(path, left_for_opening)) {
    throw unusable_file(path, field, "is a pipe or a device, which can be read only once", "Save it to a file first.");
  }
}

Demuxer::Demuxer(const std::filesystem::path& path, std::string field, Kind kind)
    : path_(path),
      field_(std::move(field)),
      kind_(kind),
      file_(open_at_start(path)),
      io_(file_.get(), DescriptorIo::Mode::read, path.string()) {
  open_container();
}

void Demuxer::open_container() {
  container_.reset(allocated(avformat_alloc_context()));
  container_->pb = io_.get();
  check_av(av_opt_set(container_.get(), "format_whitelist", kContainers, 0), "limit the formats");
  check_av(av_opt_set(container_.get(), "protocol_whitelist", "none", 0), "forbid other files");
  if (kind_ == Kind::recording) {
    check_av(av_opt_set(container_.get(), "codec_whitelist", audio_decoders().c_str(), 0), "limit the codecs");
  }
  // The extension helps only where the content leaves doubt, as in a very short MP3.
  const std::string hint = "recording" + path_.extension().string();
  AVFormatContext* container = container_.release();  // A failure to open frees it.
  const int opened = avformat_open_input(&container, hint.c_str(), nullptr, nullptr);
  container_.reset(container);
  // An MPEG program stream leaves out the times of some frames.
  if (opened >= 0 && std::string_view(container->iformat->name) == "mpeg") container->flags |= AVFMT_FLAG_GENPTS;
  const bool understood = opened >= 0 && find_stream_info(*container);
  io_.rethrow();
  if (understood) return;
  if (kind_ == Kind::clip) {
    throw refusal("is not a clip in a known format, or is damaged or cut short",
                  "Give an MP4, MOV, MKV, WebM or other common video file that plays.");
  }
  throw refusal("is not a recording in a known format, or is damaged",
                "Give a WAV, MP3, FLAC, Ogg, M4A or other common audio file.");
}

std::optional<int> Demuxer::picture_stream() const {
  const auto rank = [](const AVStream* stream) {
    return std::tuple((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                      std::int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  const AVStream* best = nullptr;
  for (const AVStream* stream : streams()) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO) continue;
    if ((stream->disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)) != 0) continue;
    if (best == nullptr || rank(stream) > rank(best)) best = stream;
  }
  return best != nullptr ? std::optional(best->index) : std::nullopt;
}

std::optional<int> Demuxer::sound_stream() const {
  const AVCodec* codec = nullptr;
  const int stream = av_find_best_stream(container_.get(), AVMEDIA_TYPE_AUDIO, -1, -1, &codec, 0);
  if (stream == AVERROR_DECODER_NOT_FOUND) {
    throw refusal("has sound in a codec that this machine's FFmpeg lacks",
                  kind_ == Kind::clip ? "Export it again with AAC." : "Convert it to WAV.");
  }
  return stream >= 0 ? std::optional(stream) : std::nullopt;
}

void Demuxer::keep_only(int stream) {
  kept_ = stream;
  for (AVStream* other : streams()) other->discard = other->index == stream ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
}

bool Demuxer::seek(int stream, std::int64_t time) {
  const int result = av_seek_frame(container_.get(), stream, time, AVSEEK_FLAG_BACKWARD);
  io_.rethrow();
  return result >= 0;
}

Packet Demuxer::next() {
  Packet packet(allocated(av_packet_alloc()));
  int status = 0;
  while ((status = av_read_frame(container_.get(), packet.get())) >= 0) {
    if (!kept_ || packet->stream_index == *kept_) return packet;
    av_packet_unref(packet.get());
  }
  io_.rethrow();
  if (status != AVERROR_EOF && avio_feof(io_.get()) == 0) throw damaged();
  return nullptr;
}

Error Demuxer::refusal(std::string_view problem, std::string remedy) const {
  return unusable_file(path_, field_, problem, std::move(remedy));
}

Error Demuxer::damaged() const {
  return refusal("is damaged", fmt::format("Copy or export the {} again.", kind_ == Kind::clip ? "clip" : "recording"));
}

Decoder::Decoder(Demuxer& demuxer, int stream) : demuxer_(demuxer) {
  const AVStream& source = *demuxer.streams()[stream];
  const AVCodec* codec = avcodec_find_decoder(source.codecpar->codec_id);
  if (codec == nullptr) {
    throw demuxer.refusal(
        fmt::format("is in a codec that this machine's FFmpeg lacks ({})", avcodec_get_name(source.codecpar->codec_id)),
        "Export it again as H.264.");
  }
  if (std::int64_t{source.codecpar->width} * source.codecpar->height > kMostPixels) {
    throw demuxer.refusal("has frames of more pixels than 8192x8192", "Scale it down first.");
  }
  demuxer.keep_only(stream);
  context_.reset(allocated(avcodec_alloc_context3(codec)));
  check_av(avcodec_parameters_to_context(context_.get(), source.codecpar), "describe a stream");
  context_->pkt_timebase = source.time_base;
  context_->max_pixels = kMostPixels;
  if (codec->type == AVMEDIA_TYPE_VIDEO) context_->thread_count = 0;  // One for each processor.
  if (avcodec_open2(context_.get(), codec, nullptr) < 0) throw demuxer.damaged();
}

void Decoder::begin_with(Packet key) {
  shown_from_ = key->pts;
  first_ = std::move(key);
}

Frame Decoder::next() {
  Frame frame(allocated(av_frame_alloc()));
  while (true) {
    const int status = avcodec_receive_frame(context_.get(), frame.get());
    if (status >= 0) {
      failures_in_a_row_ = 0;
      return frame;
    }
    if (status == AVERROR_EOF || (status == AVERROR(EAGAIN) && drained_)) break;
    if (status == AVERROR(EAGAIN)) {
      send_packet();
    } else {
      count_failure();
    }
  }
  // A tag in the middle of an MP3, or a last packet that was cut, fails to decode and costs nothing to speak of.
  if (failures_ > 1 + packets_ / 100) throw demuxer_.damaged();
  return nullptr;
}

void Decoder::send_packet() {
  const Packet packet = first_ ? std::move(first_) : demuxer_.next();
  if (packet && shown_from_ && packet->pts != AV_NOPTS_VALUE && packet->pts < *shown_from_) return;
  if (packet && packet->size == 0) return;  // It would end the stream.
  drained_ = !packet;
  ++packets_;
  if (avcodec_send_packet(context_.get(), packet.get()) < 0) count_failure();
}

void Decoder::count_failure() {
  ++failures_;
  if (++failures_in_a_row_ > kMostFailuresInARow) throw demuxer_.damaged();
}

}  // namespace kinevox
