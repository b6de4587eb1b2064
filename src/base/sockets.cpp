#include "base/sockets.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "base/error.h"
#include "base/process.h"

namespace kinevox {
namespace {

// macOS cannot set these flags in the call that makes a socket.
Descriptor adopt(int fd, Blocking blocking) {
  if (fd >= 0) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  if (fd >= 0 && blocking == Blocking::no) ::fcntl(fd, F_SETFL, O_NONBLOCK);
  return Descriptor(fd);
}

}  // namespace

std::pair<Descriptor, Descriptor> open_socket_pair(Blocking blocking) {
  const auto lock = defer_spawning();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw io_error("open", "a socket pair");
  return {adopt(ends[0], blocking), adopt(ends[1], blocking)};
}

Descriptor open_socket(int family, Blocking blocking) {
  const auto lock = defer_spawning();
  return adopt(::socket(family, SOCK_STREAM, 0), blocking);
}

Descriptor accept_socket(const Descriptor& listener) {
  const auto lock = defer_spawning();
  return adopt(::accept(listener.get(), nullptr, nullptr), Blocking::no);
}

// On macOS, SHUT_RDWR does nothing once the peer has stopped sending.
void shut_down(const Descriptor& socket) {
  ::shutdown(socket.get(), SHUT_WR);
  ::shutdown(socket.get(), SHUT_RD);
}

}  // namespace kinevox
