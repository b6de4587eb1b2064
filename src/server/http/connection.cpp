#include "server/http/connection.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <vector>

#include "base/sockets.h"
#include "server/http/failure.h"

namespace kinevox::http {
namespace {

constexpr std::size_t kPaceBytes = 16 << 10;

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Clock::time_point seconds_from_now(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

int milliseconds_until(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return std::clamp<std::int64_t>(left.count(), 0, std::numeric_limits<int>::max());
}

Error connection_lost() { return Error({.code = ErrorCode::cancelled, .cause = "The connection has been closed."}); }

Connection::Connection(Descriptor socket, int stopping, const Settings& settings)
    : socket_(std::move(socket)),
      stopping_(stopping),
      reading_{settings.read_seconds},
      writing_{settings.write_seconds} {
  const int on = 1;  // Or a small chunk of audio would wait for the last one's acknowledgement.
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool Connection::receive() {
  std::array<char, 64 << 10> bytes;
  const ssize_t count = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (count <= 0) return count < 0 && must_wait();
  buffer_.erase(0, std::exchange(taken_, 0)).append(bytes.data(), count);
  reading_.moved(count);
  return true;
}

void Connection::release_buffer() {
  std::string().swap(buffer_);
  taken_ = 0;
  reading_.moved(kPaceBytes);
}

std::string_view Connection::peek() {
  while (buffered().empty()) {
    if (!receive()) {
      request_stop();
      throw connection_lost();
    }
    if (buffered().empty() && !wait_for_client(POLLIN, reading_)) {
      throw StatusError(
          408, "request_timeout",
          {.code = ErrorCode::invalid_request,
           .cause = fmt::format("Less than 16 KiB of the request came in {} seconds.", reading_.allowed_seconds),
           .remedy = "Check the network and the length that was declared, and send it again."});
    }
  }
  return buffered();
}

std::string_view Connection::read_some(std::size_t most) {
  const std::string_view bytes = peek().substr(0, most);
  taken_ += bytes.size();
  return bytes;
}

std::string Connection::read(std::size_t count) {
  std::string bytes;
  while (bytes.size() < count) bytes += read_some(count - bytes.size());
  return bytes;
}

bool Connection::await_bytes(double seconds) {
  reading_.moved(kPaceBytes);
  return !buffered().empty() || wait(POLLIN, seconds_from_now(seconds));
}

void Connection::write(std::initializer_list<std::string_view> pieces) {
  for (std::size_t sent = 0;;) {
    std::vector<iovec> rest;
    std::size_t skip = sent;
    for (const std::string_view piece : pieces) {
      if (piece.size() > skip) rest.push_back({const_cast<char*>(piece.data()) + skip, piece.size() - skip});
      skip -= std::min(skip, piece.size());
    }
    if (rest.empty()) return;
    const msghdr message{.msg_iov = rest.data(), .msg_iovlen = static_cast<decltype(msghdr::msg_iovlen)>(rest.size())};
    const ssize_t count = ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
    if (count >= 0) {
      sent += count;
      writing_.moved(count);
    } else if (!must_wait() || !wait_for_client(POLLOUT, writing_)) {
      drop();
      throw connection_lost();
    }
  }
}

Clock::time_point Connection::stalled_since() const {
  return std::min(reading_.stalled_since.load(), writing_.stalled_since.load());
}

bool Connection::server_is_stopping() const {
  pollfd stopping{.fd = stopping_, .events = POLLIN};
  return ::poll(&stopping, 1, 0) > 0;
}

void Connection::drop() {
  shut_down(socket_);
  request_stop();
}

void Connection::reset_on_close() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void Connection::Pace::moved(std::size_t count) {
  bytes += count;
  if (bytes < kPaceBytes) return;
  bytes = 0;
  waited = {};
}

bool Connection::wait(short event, Clock::time_point deadline) const {
  std::array<pollfd, 2> watched{{{.fd = socket_.get(), .events = event}, {.fd = stopping_, .events = POLLIN}}};
  while (::poll(watched.data(), watched.size(), milliseconds_until(deadline)) < 0) {
    if (errno != EINTR) throw connection_lost();
  }
  if (watched[1].revents != 0) throw connection_lost();
  return watched[0].revents != 0;
}

// False if the client's time was already up. So the caller tries once more after the wait that uses it up, which a
// write needs: poll() is silent until a third of the socket's buffer is free.
bool Connection::wait_for_client(short event, Pace& pace) const {
  const Clock::time_point deadline = seconds_from_now(pace.allowed_seconds) - pace.waited;
  const Clock::time_point since = Clock::now() - pace.waited;
  if (deadline <= Clock::now()) return false;
  pace.stalled_since = since;
  wait(event, deadline);
  pace.stalled_since = Clock::time_point::max();
  pace.waited = Clock::now() - since;
  return true;
}

}  // namespace kinevox::http
