// All that a client sends on a connection: a head, and then a body or a WebSocket's frames.
#include <sys/socket.h>

#include <array>
#include <nlohmann/json.hpp>

#include "fuzz/harness.h"
#include "server/http/body.h"
#include "server/http/connection.h"
#include "server/http/frame.h"
#include "server/http/head.h"
#include "server/http/request.h"

namespace kinevox {
namespace {

void read_frames(http::Connection& connection) {
  try {
    http::Frame frame;
    while (frame.opcode != http::Opcode::close) frame = http::read_frame(connection, 1 << 16);
    http::answer_close(frame.payload);
  } catch (const http::Violation& violation) {
    require(!violation.reason.empty());
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const std::size_t size = http::head_size(input);
  if (size == 0) return;
  const http::Head head = http::parse_head(input.substr(0, size));

  std::array<int, 2> ends{};
  require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  const Descriptor client(ends[0]);
  http::Connection connection(Descriptor{ends[1]}, /*stopping=*/-1, {});
  write_all(client.get(), input.substr(size), "the socket");
  ::shutdown(client.get(), SHUT_WR);

  if (head.header("upgrade")) {
    http::accept_handshake(head);
    return read_frames(connection);
  }
  http::Body body(connection, head);
  const http::Request request({.head = head, .body = body, .spool_folder = std::filesystem::temp_directory_path()});
  if (request.has_form()) {
    request.form();
  } else {
    request.json();
  }
}

}  // namespace kinevox
