#include "media/muxer.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

namespace kinevox {

Muxer::Muxer(int fd, std::string name, const char* container, std::stop_token stop)
    : io_(fd, DescriptorIo::Mode::write, std::move(name), std::move(stop)) {
  const AVOutputFormat* format = av_guess_format(container, nullptr, nullptr);
  if (format == nullptr) throw missing_from_ffmpeg(container);
  AVFormatContext* context = nullptr;
  check_av(avformat_alloc_output_context2(&context, format, nullptr, nullptr), "make a muxer");
  context_.reset(context);
  context->pb = io_.get();
  context->flags |= AVFMT_FLAG_BITEXACT;  // No version strings, and no random serial numbers.
  context->flush_packets = 0;             // The caller flushes, once for all of its packets.
}

void Muxer::set_options(const std::string& options) {
  if (!options.empty())
    check_av(av_set_options_string(context_->priv_data, options.c_str(), "=", ":"), "set up a muxer");
}

void Muxer::set_metadata(const char* key, const std::string& value) {
  check_av(av_dict_set(&context_->metadata, key, value.c_str(), 0), "set metadata");
}

int Muxer::add_stream(AVCodecContext& encoder) {
  encoder.flags |= AV_CODEC_FLAG_BITEXACT;
  if ((context_->oformat->flags & AVFMT_GLOBALHEADER) != 0) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check_av(avcodec_open2(&encoder, nullptr, nullptr), "open an encoder");
  AVStream* stream = allocated(avformat_new_stream(context_.get(), nullptr));
  stream->time_base = encoder.time_base;
  stream->avg_frame_rate = encoder.framerate;
  check_av(avcodec_parameters_from_context(stream->codecpar, &encoder), "describe a stream");
  return stream->index;
}

AVStream& Muxer::add_coded_stream(const AVCodecParameters& parameters, AVRational time_base) {
  AVStream* stream = allocated(avformat_new_stream(context_.get(), nullptr));
  check_av(avcodec_parameters_copy(stream->codecpar, &parameters), "describe a stream");
  stream->time_base = time_base;
  return *stream;
}

void Muxer::add_chapter(const std::string& title, double start, double end) {
  const unsigned count = context_->nb_chapters;
  void* chapters = av_realloc_array(static_cast<void*>(context_->chapters), count + 1, sizeof(AVChapter*));
  context_->chapters = static_cast<AVChapter**>(allocated(chapters));
  AVChapter* chapter = context_->chapters[count] = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
  ++context_->nb_chapters;
  chapter->id = count;
  chapter->time_base = {1, 1000};
  chapter->start = std::llround(1000 * start);
  chapter->end = std::llround(1000 * end);
  check_av(av_dict_set(&chapter->metadata, "title", title.c_str(), 0), "name a chapter");
}

// A packet has at most an entry in each of six tables.
void Muxer::lead_with_index(std::int64_t packets, std::size_t metadata_bytes) {
  set_options(seekable() ? fmt::format("moov_size={}", 4096 + metadata_bytes + 48 * packets)
                         : "movflags=frag_keyframe+delay_moov+default_base_moof");
}

void Muxer::start() {
  if (!std::exchange(started_, true)) check(avformat_write_header(context_.get(), nullptr), "write a header");
}

void Muxer::write(AVPacket& packet, AVRational time_base) {
  start();
  av_packet_rescale_ts(&packet, time_base, context_->streams[packet.stream_index]->time_base);
  check(av_interleaved_write_frame(context_.get(), &packet), "write a packet");
}

void Muxer::send(int stream, AVCodecContext& encoder, const AVFrame* frame, std::int64_t ticks) {
  start();
  check_av(avcodec_send_frame(&encoder, frame), "encode");
  const Packet packet(allocated(av_packet_alloc()));
  while (true) {
    const int result = avcodec_receive_packet(&encoder, packet.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check_av(result, "encode");
    if (encoder.codec_type == AVMEDIA_TYPE_VIDEO) packet->duration = ticks;
    packet->stream_index = stream;
    write(*packet, encoder.time_base);
  }
}

void Muxer::flush() {
  avio_flush(io_.get());
  io_.rethrow();
}

void Muxer::finish() {
  check(av_write_trailer(context_.get()), "finish the file");
  // Some muxers end at the header, where whoever next writes to the descriptor would overwrite the rest.
  if (io_.seekable()) avio_seek(io_.get(), avio_size(io_.get()), SEEK_SET);
}

void Muxer::check(int result, std::string_view action) const {
  io_.rethrow();
  check_av(result, action);
}

}  // namespace kinevox
