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

  // Encodes a frame and writes what packets are ready. A null frame ends the stream.
  void send(int stream, AVCodecContext& encoder, const AVFrame* frame);

  // Passes on what is buffered.
  void flush();

  void finish();

 private:
  void check(int result, std::string_view action) const;

  DescriptorIo io_;
  std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> context_{nullptr, avformat_free_context};
  bool started_ = false;
};

}  // namespace kinevox
