#include "server/cluster/roster.h"

#include <algorithm>

#include "base/log.h"

namespace kinevox::cluster {

Roster::Roster(const Broker& broker, double silence_seconds)
    : silence_seconds_(silence_seconds),
      heard_(broker.subscribe(kNodeSubject)),
      listener_([this](const std::stop_token& stop) { listen(stop); }) {}

std::vector<NodeStatus> Roster::nodes() const {
  std::vector<NodeStatus> all;
  const std::scoped_lock lock(mutex_);
  all.reserve(nodes_.size());
  for (const auto& [id, entry] : nodes_) all.push_back(entry.status);
  std::ranges::stable_sort(all, {}, &NodeStatus::name);
  return all;
}

void Roster::settle(const std::stop_token& stop) const { pause(std::max(0.0, 1.5 - age_.seconds()), stop); }

// A node that is stopping says that it has no devices.
void Roster::listen(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::optional<Message> message = heard_.next(0.1);
    const std::optional<NodeStatus> status = message ? decode<NodeStatus>(message->data) : std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (status && nodes_.insert_or_assign(status->id, Entry{*status}).second) {
      log_event("node_found", {{"node", status->name}});
    }
    std::erase_if(nodes_, [&](const auto& known) {
      const auto& [node, silence] = known.second;
      const bool gone = node.devices < 1 || silence.seconds() > silence_seconds_;
      if (gone) log_event("node_lost", {{"node", node.name}});
      return gone;
    });
  }
}

}  // namespace kinevox::cluster
