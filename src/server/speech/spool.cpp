#include "server/speech/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"

namespace kinevox::speech {

void Spool::put(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (!file_ && memory_.size() + bytes.size() <= limits_.memory_bytes) {
    memory_ += bytes;
  } else if ((file_ ? file_->size() : 0) + std::ssize(bytes) > limits_.file_bytes) {
    throw Error({.code = ErrorCode::too_large,
                 .field = "text",
                 .cause = "The client has fallen too far behind the speech.",
                 .remedy = "Read it faster, or submit a text of this length to POST /v1/jobs."});
  } else if (file_) {
    file_->append(bytes);
  } else {
    http::SpooledFile file(folder_);
    file.append(bytes);
    reader_ = open_file(file.path(), O_RDONLY);
    read_ = 0;
    file_ = std::move(file);
  }
  changed_.notify_all();
}

void Spool::end(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  failure_ = std::move(failure);
  changed_.notify_all();
}

std::string Spool::take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !memory_.empty() || file_ || ended_; });
  if (stop.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
  if (memory_.empty() && file_) return take_from_file();
  if (memory_.empty() && failure_) std::rethrow_exception(failure_);
  std::string bytes = memory_.substr(0, kMostTaken);
  memory_.erase(0, bytes.size());
  return bytes;
}

std::string Spool::take_from_file() {
  std::string bytes(std::min<std::size_t>(file_.value().size() - read_, kMostTaken), '\0');
  if (::pread(reader_.get(), bytes.data(), bytes.size(), read_) != std::ssize(bytes)) {
    throw io_error("read", "the audio that was kept for this client");
  }
  read_ += std::ssize(bytes);
  if (read_ == file_.value().size()) {
    file_.reset();
    reader_ = Descriptor();
  }
  return bytes;
}

}  // namespace kinevox::speech
