// A request's body as it comes off the socket, with a length or in chunks.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace kinevox::http {

class Connection;
struct Head;

class Body {
 public:
  Body(Connection& connection, const Head& head) : connection_(connection), head_(head) {}

  // Lowers the limit on its size. A body that is known to be past it is refused now.
  void limit(std::int64_t bytes);

  // The next bytes, valid until the next call. Empty at the end. The first call answers Expect: 100-continue.
  std::string_view peek();
  std::string_view read();

  // Whether the next bytes on the socket are another request's.
  bool finished() const;

 private:
  void start();
  void start_chunk();
  std::string read_line();

  Connection& connection_;
  const Head& head_;
  std::int64_t limit_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t chunked_bytes_ = 0;  // As declared so far.
  std::int64_t framing_bytes_ = 0;
  std::int64_t remaining_ = 0;  // Of the body, or of the chunk.
  bool started_ = false;
  bool more_chunks_ = false;
};

}  // namespace kinevox::http
