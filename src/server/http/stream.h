// Responses that are sent as they are made. A write blocks while the client is behind, and throws `cancelled` once the
// client has left or has read nothing for too long, or the server stops.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "server/http/fields.h"

namespace kinevox::http {

class Reply;

// For one thread at a time.
class Stream {
 public:
  Stream(Reply& reply, int status, Fields headers);

  // For what is learnt only once the work is under way. It must come before the first write.
  void add_header(std::string name, std::string value);

  // Sends the bytes at once. With none, it still sends the head.
  void write(std::string_view bytes);

 private:
  Reply& reply_;
  int status_;
  Fields headers_;
};

struct Event {
  std::string data;
  std::string name;  // Without one, a browser calls it "message".
  std::string id;    // Comes back as the header Last-Event-ID when a client rejoins.
};

// Server-sent events. Once open, it sends a comment whenever it has been silent for a while. Thread-safe.
class EventStream {
 public:
  EventStream(Reply& reply, Fields headers, double keep_alive_seconds);

  void add_header(std::string name, std::string value);  // Before it is open.

  // Sends the head now. The first event does so too.
  void open();

  void send(const Event& event);

 private:
  void write(std::string_view text);
  void keep_alive(const std::stop_token& stop);

  std::chrono::duration<double> interval_;
  std::mutex mutex_;
  Stream stream_;
  std::chrono::steady_clock::time_point last_write_;
  std::condition_variable_any timer_;
  std::jthread keeper_;
};

}  // namespace kinevox::http
