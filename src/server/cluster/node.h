// A machine that takes orders from a cluster's broker. It keeps nothing through a restart: the broker has the orders.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "jobs/telemetry.h"
#include "server/cluster/exchange.h"
#include "server/settings.h"

namespace kinevox::cluster {

class Node {
 public:
  // Works from now on, in a `folder` of its own. The rest must outlive it, and a server shares its own.
  Node(const ServerSettings& settings, const std::filesystem::path& folder, const Exchange& exchange, Runtime& runtime,
       Telemetry& telemetry);

  // Gives back the orders that it has, so that other nodes take them at once.
  ~Node();

  std::string name() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kinevox::cluster
