// One WebSocket conversation. Any thread may call anything, also while another is receiving.
//
// A thread of its own reads the socket, so pings are answered and a close fires the request's stop token even if the
// route only sends.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

namespace kinevox::http {

class Connection;
enum class Opcode;

enum class CloseCode {
  normal = 1000,
  going_away = 1001,
  protocol_error = 1002,
  unsupported_data = 1003,
  invalid_text = 1007,
  policy_violation = 1008,
  too_large = 1009,
  internal_error = 1011,
  try_again_later = 1013,
};

struct WebSocketMessage {
  std::string data;  // Whole, and valid UTF-8 unless it is binary.
  bool binary = false;
};

class WebSocket {
 public:
  WebSocket(Connection& connection, std::size_t max_message_bytes, double keep_alive_seconds);
  ~WebSocket();

  // Waits for the next message. Gives nothing once either side has closed, or when `stop` fires.
  std::optional<WebSocketMessage> receive(const std::stop_token& stop = {});

  // False if receive() would still have to wait after this long.
  bool await_message(double seconds);

  // These throw `cancelled` once either side has closed.
  void send_text(std::string_view text);
  void send_binary(std::string_view bytes);

  // Only the first call counts. The reason is cut to the 123 bytes that a frame has room for.
  void close(CloseCode code = CloseCode::normal, std::string_view reason = "");

 private:
  void send(Opcode opcode, std::string_view payload);
  bool mark_closed();
  std::optional<std::chrono::steady_clock::time_point> closed_at();
  void send_close(std::string_view payload);
  std::string read_messages();
  bool await_frame();
  void deliver(WebSocketMessage message);

  Connection& connection_;
  std::size_t max_message_bytes_;
  double keep_alive_seconds_;

  std::mutex send_mutex_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<WebSocketMessage> inbox_;
  std::size_t inbox_bytes_ = 0;
  std::optional<std::chrono::steady_clock::time_point> closed_at_;

  std::thread reader_;
};

}  // namespace kinevox::http
