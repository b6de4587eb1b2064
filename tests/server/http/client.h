// A client that sends exactly the bytes that a test gives it, and a server of a few routes for it to talk to.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "server/http/listener.h"

namespace kinevox::http {

struct Received {
  std::string code() const;  // An error body's.

  int status = 0;
  std::map<std::string, std::string> headers;  // By names in lower case.
  std::string body;
};

// Reads throw std::runtime_error if the connection ends first.
class Client {
 public:
  explicit Client(int port);

  void send(std::string_view bytes) const;

  // `line` is such as "GET /path". Each of `headers` ends with CRLF. Host and Content-Length are added if needed.
  Client& request(const std::string& line, const std::string& headers = "", const std::string& body = "");

  Received head();
  Received response();
  std::string chunk();
  std::string read(std::size_t count);

  // All that comes before the server closes. Nothing if it resets the connection instead.
  std::optional<std::string> rest();

 private:
  std::string line();

  Descriptor socket_;
};

// Values from the server's threads, for a test to wait for.
template <class T>
class Mailbox {
 public:
  void put(T value) {
    const std::lock_guard lock(mutex_);
    values_.push_back(std::move(value));
    filled_.notify_all();
  }

  T take() {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, std::chrono::minutes(1), [&] { return !values_.empty(); })) {
      throw std::runtime_error("Nothing came.");
    }
    T value = std::move(values_.front());
    values_.pop_front();
    return value;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<T> values_;
};

void wait_for_stop(const std::stop_token& stop);

// The least that describes a route such as "GET /jobs/{id}".
Operation operation(const std::string& line);

// Change `settings` and add routes, then connect: the first client starts it, on a free loopback port.
// GET /health is open, and POST /echo answers with its body.
class TestServer {
 public:
  TestServer();

  void add(const std::string& line, Handler handler) { routes.add(operation(line), std::move(handler)); }

  Client connect();
  Received ask(const std::string& line, const std::string& headers = "", const std::string& body = "");
  void stop() { listener_.reset(); }

  Settings settings;
  Routes routes;
  Mailbox<Served> served;

 private:
  std::optional<Listener> listener_;
};

}  // namespace kinevox::http
