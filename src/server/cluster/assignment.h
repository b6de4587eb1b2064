// One order, as a node works on it. The node's own queue runs it, as it would a job of its own.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "server/cluster/exchange.h"
#include "server/submission.h"

namespace kinevox::cluster {

// The node's.
struct Bench {
  const Exchange& exchange;
  const Services& services;
  std::string name;
};

// Whether the node could do the request, for a server that cannot.
Answer answer(const Bench& bench, const Order& order, const std::stop_token& stop);

// Sees a pulled order to its acknowledgement, or gives it back. If that is because this node cannot do it, gives why.
std::optional<Error::Details> carry_out(const Bench& bench, const Message& pulled, const Order& order,
                                        const std::stop_token& stop);

// Leaves the order to the other nodes, and tells its server.
void pass(const Bench& bench, const Message& pulled, const Order& order, const Error::Details& why);

}  // namespace kinevox::cluster
