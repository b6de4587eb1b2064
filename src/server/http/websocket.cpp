#include "server/http/websocket.h"

#include <utility>

#include "server/http/connection.h"
#include "server/http/frame.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

// With this many waiting, or one largest message's bytes, the client is not read until the route takes some.
constexpr std::size_t kMaxWaitingMessages = 4096;

// For the client to answer our close frame, which may be behind much audio that it has yet to play.
constexpr std::chrono::seconds kClosingTime{60};

}  // namespace

WebSocket::WebSocket(Connection& connection, std::size_t max_message_bytes, double keep_alive_seconds)
    : connection_(connection), max_message_bytes_(max_message_bytes), keep_alive_seconds_(keep_alive_seconds) {
  reader_ = std::thread([this] {
    const std::string farewell = read_messages();
    const bool first = mark_closed();
    connection_.request_stop();
    if (first) send_close(farewell);
  });
}

WebSocket::~WebSocket() {
  close();
  reader_.join();
}

std::optional<WebSocketMessage> WebSocket::receive(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return closed_at_ || !inbox_.empty(); });
  if (closed_at_ || stop.stop_requested()) return std::nullopt;
  WebSocketMessage message = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_bytes_ -= message.data.size();
  changed_.notify_all();
  return message;
}

bool WebSocket::await_message(double seconds) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, seconds_from_now(seconds), [&] { return closed_at_ || !inbox_.empty(); });
}

void WebSocket::send_text(std::string_view text) { send(Opcode::text, text); }

void WebSocket::send_binary(std::string_view bytes) { send(Opcode::binary, bytes); }

void WebSocket::close(CloseCode code, std::string_view reason) {
  if (mark_closed()) send_close(close_payload(code, reason));
}

void WebSocket::send(Opcode opcode, std::string_view payload) {
  const std::lock_guard lock(send_mutex_);
  if (closed_at() || connection_.stop().stop_requested()) throw connection_lost();
  write_frame(connection_, opcode, payload);
}

// True for the first caller, who is to send the close frame.
bool WebSocket::mark_closed() {
  const std::lock_guard lock(mutex_);
  if (closed_at_) return false;
  closed_at_ = Clock::now();
  changed_.notify_all();
  return true;
}

std::optional<Clock::time_point> WebSocket::closed_at() {
  const std::lock_guard lock(mutex_);
  return closed_at_;
}

void WebSocket::send_close(std::string_view payload) {
  const std::lock_guard lock(send_mutex_);
  try {
    write_frame(connection_, Opcode::close, payload);
  } catch (const Error&) {
    return;  // Nobody is left to tell.
  }
}

// Gives the payload of the close frame that the conversation should end with.
std::string WebSocket::read_messages() {
  try {
    std::optional<WebSocketMessage> message;
    while (await_frame()) {
      const Frame frame = read_frame(connection_, max_message_bytes_ - (message ? message->data.size() : 0));
      if (frame.opcode == Opcode::close) return answer_close(frame.payload);
      if (frame.opcode == Opcode::ping && !closed_at()) send(Opcode::pong, frame.payload);
      if (frame.opcode == Opcode::ping || frame.opcode == Opcode::pong) continue;

      if ((frame.opcode == Opcode::continuation) != message.has_value()) {
        throw Violation{CloseCode::protocol_error, "A message's fragments are out of order."};
      }
      if (!message) message = {.binary = frame.opcode == Opcode::binary};
      message->data += frame.payload;
      if (frame.last) deliver(*std::exchange(message, std::nullopt));
    }
  } catch (const Violation& violation) {
    return close_payload(violation.code, violation.reason);
  } catch (const std::exception& exception) {
    if (as_error(exception).code() != ErrorCode::cancelled) {
      return close_payload(CloseCode::policy_violation, exception.what());
    }
  }
  return close_payload(CloseCode::going_away, "");
}

// False if the client has had its time to answer our close frame.
bool WebSocket::await_frame() {
  while (true) {
    const bool arrived = connection_.await_bytes(keep_alive_seconds_);
    const std::optional<Clock::time_point> closed = closed_at();
    if (closed && Clock::now() - *closed > kClosingTime) return false;
    if (arrived) return true;
    // A sender that holds the lock is waiting for the client, and must not keep us from reading.
    if (const std::unique_lock lock(send_mutex_, std::try_to_lock); lock && !closed_at()) {
      write_frame(connection_, Opcode::ping, "");
    }
  }
}

void WebSocket::deliver(WebSocketMessage message) {
  if (!message.binary && !is_utf8(message.data)) {
    throw Violation{CloseCode::invalid_text, "A text message is not UTF-8."};
  }
  std::unique_lock lock(mutex_);
  const bool has_room = changed_.wait(lock, connection_.stop(), [&] {
    return closed_at_ || (inbox_.size() < kMaxWaitingMessages && inbox_bytes_ < max_message_bytes_);
  });
  if (!has_room) throw connection_lost();
  if (closed_at_) return;
  inbox_bytes_ += message.data.size();
  inbox_.push_back(std::move(message));
  changed_.notify_all();
}

}  // namespace kinevox::http
