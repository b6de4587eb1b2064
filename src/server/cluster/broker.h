// A connection to NATS, and the part of JetStream that we use. Only this includes libnats, and it knows of no jobs.
// It keeps to what nats-server 2.9 and libnats 3.4 have.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "server/cluster/settings.h"

namespace kinevox::cluster {

// The broker cannot be reached, or has lost a stream. The same call may work later.
class BrokerAway : public Error {
 public:
  using Error::Error;
};

struct Message {
  std::string subject;
  std::string reply;
  std::string data;
  bool is_status = false;  // The broker's own, such as that there is nothing to pull.
};

// For one thread at a time. It lasts through a reconnection, and misses what was sent meanwhile.
class Subscription {
 public:
  std::optional<Message> next(double seconds) const;

 private:
  friend class Broker;
  struct Handle;
  std::shared_ptr<Handle> handle_;
};

// Thread-safe, and it must outlive its subscriptions. It reconnects for as long as it lives.
class Broker {
 public:
  // Throws if the broker cannot be reached now, refuses us, or has no JetStream.
  explicit Broker(const Settings& settings);
  ~Broker();

  // It has given up, since the broker no longer takes our credentials.
  bool is_closed() const;

  // The most that a message should hold.
  std::size_t chunk_bytes() const;

  static std::string new_inbox();
  Subscription subscribe(const std::string& subject) const;

  // At most once, and with no wait and no error.
  void send(const std::string& subject, std::string_view data = "", const std::string& reply = "") const;

  // The rest is JetStream. Each call throws BrokerAway, or a plain Error if the broker refuses.

  // On the broker's disk, with the last message of each subject. A work queue drops a message once it is acknowledged.
  void declare_stream(const std::string& stream, const std::string& subjects, bool work_queue) const;
  void declare_consumer(const std::string& stream, const std::string& name, const std::string& subjects,
                        double ack_seconds) const;

  void store(const std::string& subject, std::string_view data) const;
  std::optional<std::string> load(const std::string& stream, const std::string& subject) const;
  std::vector<std::string> subjects(const std::string& stream, const std::string& filter) const;
  void erase(const std::string& stream, const std::string& filter) const;

  // The consumer's next message, if it has one now. Unless it hears of it in time, the broker delivers it again.
  std::optional<Message> pull(const std::string& stream, const std::string& consumer) const;
  void keep(const Message& pulled) const;
  void acknowledge(const Message& pulled) const;
  void give_back(const Message& pulled, double delay_seconds) const;

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace kinevox::cluster
