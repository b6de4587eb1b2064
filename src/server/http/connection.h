// One client's socket. The listener's thread reads it between requests. During one, a thread may read while another
// writes; both throw `cancelled` if the client has gone, or if they would have to wait and the server is stopping.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "server/http/settings.h"

namespace kinevox::http {

using Clock = std::chrono::steady_clock;

Clock::time_point seconds_from_now(double seconds);

// For poll(2).
int milliseconds_until(Clock::time_point deadline);

// What a read or a write throws once the connection is of no more use.
Error connection_lost();

class Connection {
 public:
  // `socket` does not block. The descriptor `stopping` becomes readable when the server stops.
  Connection(Descriptor socket, int stopping, const Settings& settings);

  int socket() const { return socket_.get(); }

  // Adds to buffered() what has arrived, without waiting. False once the client has closed its side.
  bool receive();
  std::string_view buffered() const { return std::string_view(buffer_).substr(taken_); }
  void release_buffer();  // With whatever is in it.

  // Waits for bytes, and gives all that are buffered. Views stay valid until the next read. Too slow a client is a 408.
  std::string_view peek();
  std::string_view read_some(std::size_t most);
  std::string read(std::size_t count);

  // Waits for bytes that the client does not owe. False if none came.
  bool await_bytes(double seconds);

  void write(std::initializer_list<std::string_view> pieces);

  // Since when the client has been holding up a read or a write. The end of time if it is not.
  Clock::time_point stalled_since() const;

  std::stop_token stop() const { return stop_.get_token(); }
  void request_stop() { stop_.request_stop(); }
  bool server_is_stopping() const;

  // Fires the stop token, and fails every read and write from now on.
  void drop();

  // Makes closing the socket an error for the client, where it would look like the end of a body.
  void reset_on_close() const;

 private:
  // How long the client has kept us waiting for its current 16 KiB.
  struct Pace {
    void moved(std::size_t count);

    const double allowed_seconds;
    std::size_t bytes = 0;
    Clock::duration waited{};
    std::atomic<Clock::time_point> stalled_since = Clock::time_point::max();
  };

  bool wait(short event, Clock::time_point deadline) const;
  bool wait_for_client(short event, Pace& pace) const;

  Descriptor socket_;
  int stopping_;
  std::stop_source stop_;
  std::string buffer_;
  std::size_t taken_ = 0;
  Pace reading_, writing_;
};

}  // namespace kinevox::http
