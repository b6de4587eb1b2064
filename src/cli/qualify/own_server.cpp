#include "cli/qualify/own_server.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <random>

#include "base/environment.h"
#include "cli/qualify/wait.h"

namespace kinevox {
namespace {

constexpr double kStartSeconds = 120;
constexpr double kStopSeconds = 10;

Program start(const std::filesystem::path& home, const std::vector<std::string>& flags) {
  std::random_device random;
  const std::string key = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  ::setenv("KINEVOX_HOME", home.c_str(), /*overwrite=*/1);
  ::setenv("KINEVOX_API_KEY", key.c_str(), /*overwrite=*/1);  // Other users can reach the port, and read a flag.

  // These variables, and those that the flags override, may be set for the user's own server.
  for (const char* name : {"KINEVOX_ONLY", "KINEVOX_DEVICE", "KINEVOX_ENGINE"}) ::unsetenv(name);
  std::vector<std::string> command = {executable_folder() / "kinevox", "serve", "--host=127.0.0.1", "--port=0",
                                      "--lazy-load"};
  command.insert(command.end(), flags.begin(), flags.end());
  return {command, home / "server"};
}

}  // namespace

OwnServer::OwnServer(const std::filesystem::path& home, const std::vector<std::string>& flags)
    : program_(start(home, flags)) {}

ServerClient OwnServer::connect() {
  std::optional<ServerClient> client;
  wait_until([&] { return (client = ServerClient::find_own()) || program_.has_ended(); }, kStartSeconds);
  if (client) return *std::move(client);
  if (program_.has_ended()) program_.finish();
  throw Error({.code = ErrorCode::unavailable, .cause = "The server did not start."});
}

// A server that is asked to stop waits for its workers' exits. One that is killed leaves them to end after it.
void OwnServer::stop() const {
  const auto lock = defer_interrupts();
  if (!program_.has_ended()) ::kill(pid(), SIGTERM);
  wait_until([&] { return program_.has_ended(); }, kStopSeconds);
}

}  // namespace kinevox
