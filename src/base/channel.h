// Whole messages between two processes, over a socket pair. A message can carry an open file with it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/files.h"

namespace kinevox {

class Channel {
 public:
  struct Message {
    std::string bytes;
    Descriptor file;  // If one was sent.
  };

  // Two connected ends.
  static std::pair<Channel, Channel> open();

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  // False if the other end is closed.
  bool send(std::string_view bytes, int file = -1) const;

  // Waits for the next message. Nothing if the other end closed before a whole one came.
  std::optional<Message> receive() const;

  // Whether a message, or the end, has come within this time.
  bool wait(double seconds) const;

  // The other end receives the end after the messages so far, and may still send. A send() that is waiting fails.
  void stop_sending() const;

  // As closing it, but safe while other threads use this end: it wakes them.
  void hang_up() const;

 private:
  bool receive_exactly(void* data, std::size_t size, Descriptor& file) const;

  Descriptor socket_;
};

}  // namespace kinevox
