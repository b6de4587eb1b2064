#include "server/http/body.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/http/connection.h"
#include "server/http/failure.h"
#include "server/http/head.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

// Sizes, extensions and trailers may take this much, and as much again for each byte as a chunk of one byte needs.
constexpr std::int64_t kFramingBytes = 8 << 10;
constexpr std::int64_t kFramingBytesPerByte = 5;

Error past(std::int64_t limit) {
  return Error({.code = ErrorCode::too_large,
                .cause = fmt::format("The request's body is larger than the {} allowed here.", describe_bytes(limit)),
                .remedy = "Send less."});
}

Error bad_chunks() { return bad_request("The body is not in the chunks that its Transfer-Encoding declares."); }

}  // namespace

void Body::limit(std::int64_t bytes) {
  limit_ = std::min(limit_, bytes);
  if (std::max(head_.content_length, chunked_bytes_) > limit_) throw past(limit_);
}

std::string_view Body::peek() {
  if (!started_) start();
  if (remaining_ == 0 && more_chunks_) start_chunk();
  return remaining_ == 0 ? "" : connection_.peek().substr(0, remaining_);
}

std::string_view Body::read() {
  const std::size_t count = peek().size();
  remaining_ -= count;
  return count == 0 ? "" : connection_.read_some(count);
}

bool Body::finished() const { return !head_.has_body() || (started_ && remaining_ == 0 && !more_chunks_); }

void Body::start() {
  if (lower_case(head_.header("content-encoding").value_or("identity")) != "identity") {
    throw StatusError(415, "unsupported_media_type",
                      {.code = ErrorCode::invalid_request,
                       .cause = "The body has a Content-Encoding.",
                       .remedy = "Send it uncompressed."});
  }
  started_ = true;
  remaining_ = head_.content_length;
  more_chunks_ = head_.chunked;
  if (head_.has_body() && !head_.http_1_0 && lists(head_.header("expect"), "100-continue")) {
    connection_.write({"HTTP/1.1 100 Continue\r\n\r\n"});
  }
}

void Body::start_chunk() {
  if (chunked_bytes_ > 0 && !read_line().empty()) throw bad_chunks();  // The last one's end.
  const std::optional<std::int64_t> size = parse_count(first_word(read_line()), 16);
  if (!size) throw bad_chunks();
  if (*size > limit_ - chunked_bytes_) throw past(limit_);
  chunked_bytes_ += *size;
  remaining_ = *size;
  if (*size > 0) return;
  while (!read_line().empty()) continue;  // Trailers.
  more_chunks_ = false;
}

std::string Body::read_line() {
  std::string line;
  while (!line.ends_with('\n')) {
    line += connection_.read_some(1);
    if (++framing_bytes_ > kFramingBytes + kFramingBytesPerByte * chunked_bytes_ || std::ssize(line) > kFramingBytes) {
      throw bad_chunks();
    }
  }
  if (!line.ends_with("\r\n")) throw bad_chunks();
  line.resize(line.size() - 2);
  return line;
}

}  // namespace kinevox::http
