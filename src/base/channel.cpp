#include "base/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/error.h"
#include "base/sockets.h"

namespace kinevox {
namespace {

// A message is its size, then its bytes. A file travels with the first byte.
using Size = std::uint64_t;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

bool peer_is_gone() { return errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN; }

}  // namespace

std::pair<Channel, Channel> Channel::open() {
  auto [near, far] = open_socket_pair();
  return {Channel(std::move(near)), Channel(std::move(far))};
}

bool Channel::send(std::string_view bytes, int file) const {
  const Size size = bytes.size();
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  frame += bytes;
  for (std::size_t sent = 0; sent < frame.size();) {
    iovec rest{.iov_base = frame.data() + sent, .iov_len = frame.size() - sent};
    msghdr header{.msg_iov = &rest, .msg_iovlen = 1};
    Control control;
    if (file >= 0 && sent == 0) {
      header.msg_control = control.bytes.data();
      header.msg_controllen = control.bytes.size();
      cmsghdr* rights = CMSG_FIRSTHDR(&header);
      rights->cmsg_len = CMSG_LEN(sizeof file);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(rights), &file, sizeof file);
    }
    const ssize_t count = ::sendmsg(socket_.get(), &header, MSG_NOSIGNAL);
    if (count < 0 && peer_is_gone()) return false;
    if (count < 0 && errno != EINTR) throw io_error("write to", "a socket pair");
    if (count > 0) sent += count;
  }
  return true;
}

bool Channel::receive_exactly(void* data, std::size_t size, Descriptor& file) const {
  for (std::size_t received = 0; received < size;) {
    iovec rest{.iov_base = static_cast<char*>(data) + received, .iov_len = size - received};
    Control control;
    msghdr header{
        .msg_iov = &rest, .msg_iovlen = 1, .msg_control = control.bytes.data(), .msg_controllen = control.bytes.size()};
    const ssize_t count = ::recvmsg(socket_.get(), &header, 0);
    if (count == 0 || (count < 0 && peer_is_gone())) return false;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw io_error("read from", "a socket pair");
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&header)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
      file = Descriptor(fd);
      ::fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    received += count;
  }
  return true;
}

std::optional<Channel::Message> Channel::receive() const {
  Message message;
  Size size = 0;
  if (!receive_exactly(&size, sizeof size, message.file)) return std::nullopt;
  message.bytes.resize(size);
  if (!receive_exactly(message.bytes.data(), size, message.file)) return std::nullopt;
  return message;
}

bool Channel::wait(double seconds) const {
  pollfd watch{.fd = socket_.get(), .events = POLLIN};
  int ready = 0;
  while ((ready = ::poll(&watch, 1, std::max(0, static_cast<int>(std::ceil(seconds * 1000))))) < 0 && errno == EINTR) {
  }
  return ready != 0;
}

void Channel::stop_sending() const { ::shutdown(socket_.get(), SHUT_WR); }

void Channel::hang_up() const { shut_down(socket_); }

}  // namespace kinevox
