// Owners for FFmpeg's handles, and its input and output over a file descriptor. For use inside this folder only.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/error.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

namespace kinevox {

template <auto Free>  // FFmpeg's free functions take the address of the pointer.
struct FreeWith {
  void operator()(auto* handle) const noexcept { Free(&handle); }
};
using CodecContext = std::unique_ptr<AVCodecContext, FreeWith<avcodec_free_context>>;
using Frame = std::unique_ptr<AVFrame, FreeWith<av_frame_free>>;
using Packet = std::unique_ptr<AVPacket, FreeWith<av_packet_free>>;

template <class T>
T* allocated(T* handle) {
  if (handle == nullptr) throw std::bad_alloc{};
  return handle;
}

// For calls that only a mistake of ours, or a lack of memory, makes fail. Passes on a result that is not negative.
int check_av(int result, std::string_view action);

Error missing_from_ffmpeg(std::string_view part);

// The encoder of this name, not yet opened.
CodecContext make_encoder(const char* name);

// Room for `count` samples from `position` on, as `encoder` takes them.
Frame make_audio_frame(const AVCodecContext& encoder, std::int64_t position, int count);

// FFmpeg reaches files only through this, so it never sees a path that it might take for a URL.
class DescriptorIo {
 public:
  enum class Mode { read, write };

  // Positions count from where `fd` stands now. It stays the caller's, and errors call it `name`. A write that
  // waits for a reader ends as `cancelled` on `stop`.
  DescriptorIo(int fd, Mode mode, std::string name, std::stop_token stop = {});
  DescriptorIo(const DescriptorIo&) = delete;
  DescriptorIo& operator=(const DescriptorIo&) = delete;

  AVIOContext* get() const { return context_.get(); }
  bool seekable() const { return origin_ >= 0; }

  // Throws the error of a read or write that failed, which could not be thrown through FFmpeg.
  void rethrow() const;

 private:
  struct FreeContext {
    void operator()(AVIOContext* context) const noexcept;
  };

  int read(std::uint8_t* data, int size);
  int write(const std::uint8_t* data, int size);
  std::int64_t seek(std::int64_t offset, int whence);

  int fd_;
  std::string name_;
  std::stop_token stop_;
  std::int64_t origin_;        // Negative if the descriptor cannot seek.
  std::int64_t position_ = 0;  // Of the next read.
  std::exception_ptr failure_;
  std::unique_ptr<AVIOContext, FreeContext> context_;
};

}  // namespace kinevox
