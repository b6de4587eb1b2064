// One job, as its server follows it through the broker: from the offer to the output's last byte.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "jobs/queue.h"
#include "server/cluster/exchange.h"

namespace kinevox::cluster {

struct RemoteJob {
  const Job& job;
  Ticket ticket;
  Pool pool;
  int output;
  const JobEvents& events;
  std::function<void(bool)> stuck;  // Whether it has been waiting a while for a node to take it.
};

// As JobRunner::run(). It outwaits any absence of the broker or the nodes, and takes up what an earlier server offered.
// A stop leaves the order where it is, since the server may only be restarting.
std::string run_remotely(const Exchange& exchange, Uploads& uploads, const RemoteJob& remote,
                         const std::stop_token& stop);

std::map<std::string, std::filesystem::path> paths_of(const Uploads& uploads, const std::vector<std::string>& ids);

}  // namespace kinevox::cluster
