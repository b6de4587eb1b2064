#include "media/ffmpeg.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace kinevox {
namespace {

constexpr int kBufferBytes = 64 << 10;

// A file opened for appending claims to seek, and then writes at its end all the same.
std::int64_t seekable_position(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || (::fcntl(fd, F_GETFL) & O_APPEND) != 0) return -1;
  return ::lseek(fd, 0, SEEK_CUR);
}

// A pipe that is ready takes PIPE_BUF bytes without waiting. Making it non-blocking would do so for its other users
// too.
void write_to_reader(int fd, std::string_view bytes, std::string_view name, const std::stop_token& stop) {
  while (!bytes.empty()) {
    if (stop.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
    pollfd watch{.fd = fd, .events = POLLOUT};
    if (fd >= 0 && ::poll(&watch, 1, /*timeout=*/50) <= 0) continue;
    const ssize_t count = ::write(fd, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
    if (count < 0 && (errno == EPIPE || errno == ECONNRESET)) {
      throw Error(
          {.code = ErrorCode::io, .cause = "The program that was reading the output closed it before its end."});
    }
    if (count < 0 && errno != EINTR && errno != EAGAIN) throw io_error("write", name);
    if (count > 0) bytes.remove_prefix(count);
  }
}

}  // namespace

int check_av(int result, std::string_view action) {
  if (result >= 0) return result;
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc{};
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(result, reason.data(), reason.size());
  throw std::runtime_error(fmt::format("FFmpeg could not {}: {}.", action, reason.data()));
}

Error missing_from_ffmpeg(std::string_view part) {
  return Error({.code = ErrorCode::unavailable,
                .cause = fmt::format("The FFmpeg libraries on this machine were built without {}.", part),
                .remedy = "Install a full FFmpeg."});
}

CodecContext make_encoder(const char* name) {
  av_log_set_level(AV_LOG_QUIET);
  const AVCodec* codec = avcodec_find_encoder_by_name(name);
  if (codec == nullptr) throw missing_from_ffmpeg(name);
  return CodecContext(allocated(avcodec_alloc_context3(codec)));
}

Frame make_audio_frame(const AVCodecContext& encoder, std::int64_t position, int count) {
  Frame frame(allocated(av_frame_alloc()));
  check_av(av_channel_layout_copy(&frame->ch_layout, &encoder.ch_layout), "describe an audio frame");
  frame->format = encoder.sample_fmt;
  frame->sample_rate = encoder.sample_rate;
  frame->nb_samples = count;
  frame->pts = position;
  check_av(av_frame_get_buffer(frame.get(), /*align=*/0), "allocate an audio frame");
  return frame;
}

DescriptorIo::DescriptorIo(int fd, Mode mode, std::string name, std::stop_token stop)
    : fd_(fd), name_(std::move(name)), stop_(std::move(stop)), origin_(seekable_position(fd)) {
  av_log_set_level(AV_LOG_QUIET);  // Whatever matters becomes an Error.
  const auto on_read = [](void* self, std::uint8_t* data, int size) {
    return static_cast<DescriptorIo*>(self)->read(data, size);
  };
  const auto on_write = [](void* self, auto* data, int size) {  // `data` is const from FFmpeg 7 on.
    return static_cast<DescriptorIo*>(self)->write(data, size);
  };
  const auto on_seek = [](void* self, std::int64_t offset, int whence) {
    return static_cast<DescriptorIo*>(self)->seek(offset, whence);
  };
  std::unique_ptr<void, decltype(&av_free)> buffer(allocated(av_malloc(kBufferBytes)), av_free);
  context_.reset(
      allocated(avio_alloc_context(static_cast<unsigned char*>(buffer.get()), kBufferBytes, mode == Mode::write, this,
                                   on_read, on_write, seekable() ? +on_seek : nullptr)));
  std::ignore = buffer.release();
}

void DescriptorIo::FreeContext::operator()(AVIOContext* context) const noexcept {
  av_free(context->buffer);
  avio_context_free(&context);
}

void DescriptorIo::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

int DescriptorIo::read(std::uint8_t* data, int size) {
  ssize_t count = 0;
  do {
    count = seekable() ? ::pread(fd_, data, size, origin_ + position_) : ::read(fd_, data, size);
  } while (count < 0 && errno == EINTR);
  if (count > 0) position_ += count;
  if (count >= 0) return count == 0 ? AVERROR_EOF : static_cast<int>(count);
  failure_ = std::make_exception_ptr(io_error("read", name_));
  return AVERROR(EIO);
}

int DescriptorIo::write(const std::uint8_t* data, int size) {
  try {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    if (seekable()) {
      write_all(fd_, bytes, name_);
    } else {
      write_to_reader(fd_, bytes, name_, stop_);
    }
    return size;
  } catch (...) {
    failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

std::int64_t DescriptorIo::seek(std::int64_t offset, int whence) {
  if (whence == AVSEEK_SIZE) {
    struct stat status {};
    return ::fstat(fd_, &status) == 0 ? status.st_size - origin_ : AVERROR(errno);
  }
  const std::int64_t position = ::lseek(fd_, whence == SEEK_SET ? origin_ + offset : offset, whence);
  if (position < 0) return AVERROR(errno);
  position_ = position - origin_;
  return position_;
}

}  // namespace kinevox
