// A container, written to a descriptor as its streams are encoded. For use inside this folder only.
#pragma once

#include <string>

#include "media/ffmpeg.h"

namespace kinevox {

class Muxer {
 public:
  // `container` is FFmpeg's name for it. Errors call `fd` by `name`.
  Muxer(int fd, std::string name, const char* container, std::stop_token stop = {});

  bool seekable() const { return io_.seekable(); }

  // These three come before the first send(), which writes the header. `options` is "key=value:key=value".
  void set_options(const std::string& options);
  void set_metadata(const char* key, const std::string& value);

  // Opens `encoder`, and gives the index of its stream.
  int add_stream(AVCodecContext& encoder);

  // A stream whose packets are made elsewhere. It may be described further before the first is written.
  AVStream& add_coded_stream(const AVCodecParameters& parameters, AVRational time_base);

  // Before the header too. The times are in seconds.
  void add_chapter(const std::string& title, double start, double end);

  // Likewise. An MP4 file then has its index at the start, in room for so many packets and bytes of metadata, with no
  // second pass. Anything else gets fragments.
  void lead_with_index(std::int64_t packets, std::size_t metadata_bytes);

  // Takes the packet's data. Its times are in `time_base`.
  void write(AVPacket& packet, AVRational time_base);

  // Encodes a frame and writes what packets are ready. A null frame ends the stream. A picture lasts until the
  // next one, or for `ticks` of the encoder's time base if it is the last.
  void send(int stream, AVCodecContext& encoder, const AVFrame* frame, std::int64_t ticks = 1);

  // Passes on what is buffered.
  void flush();

  void finish();

 private:
  void start();
  void check(int result, std::string_view action) const;

  DescriptorIo io_;
  std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> context_{nullptr, avformat_free_context};
  bool started_ = false;
};

}  // namespace kinevox
