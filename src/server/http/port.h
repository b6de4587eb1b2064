// The socket that a listener accepts from.
#pragma once

#include <string>

#include "base/files.h"
#include "server/http/settings.h"

namespace kinevox::http {

struct Port {
  Descriptor socket;  // It does not block.
  int number = 0;
  std::string url;
};

// Whether other machines could reach a server with these settings.
bool faces_network(const Settings& settings);

// Refuses, before it binds anything, to face the network without a key.
Port open_port(const Settings& settings);

// How many connections, up to `wanted`, leave descriptors enough for files, the store and workers. Raises the
// process's limit if it may.
int affordable_connections(int wanted);

}  // namespace kinevox::http
