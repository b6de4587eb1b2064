// The nodes that a server has heard from lately. It decides nothing about who does a job: it only shows them, says how
// many jobs are worth offering, and whom to ask about a request. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/stopwatch.h"
#include "server/cluster/exchange.h"

namespace kinevox::cluster {

class Roster {
 public:
  // A node leaves it after `silence_seconds`.
  Roster(const Broker& broker, double silence_seconds);

  // By name.
  std::vector<NodeStatus> nodes() const;

  // Until each live node has had the time to speak, which only matters just after a start.
  void settle(const std::stop_token& stop) const;

 private:
  struct Entry {
    NodeStatus status;
    Stopwatch silence;
  };

  void listen(const std::stop_token& stop);

  const double silence_seconds_;
  const Subscription heard_;
  const Stopwatch age_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> nodes_;  // By id.
  std::jthread listener_;
};

}  // namespace kinevox::cluster
