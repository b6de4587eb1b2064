// A real `kinevox serve` for one run, on a free loopback port and with a home of its own: no job, setting or cached
// prompt of the user's is in it. From then on that is this process's KINEVOX_HOME too, which is how a client finds it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/client/server_client.h"
#include "cli/qualify/program.h"

namespace kinevox {

class OwnServer {
 public:
  // `flags` are those of `kinevox serve`.
  OwnServer(const std::filesystem::path& home, const std::vector<std::string>& flags);
  ~OwnServer() { stop(); }

  // Waits until it is ready. Throws if it has failed to start.
  ServerClient connect();

  pid_t pid() const { return program_.pid(); }

  // With whatever its workers have printed.
  const std::filesystem::path& log() const { return program_.log(); }

 private:
  void stop() const;

  Program program_;
  InterruptCleanup cleanup_{[this] { stop(); }};
};

}  // namespace kinevox
