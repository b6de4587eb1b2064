// How a server or a node reaches the others.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace kinevox::cluster {

struct Settings {
  std::optional<std::string> url;  // Of the broker. It may hold a password, so it is never shown. None for one machine.
  std::optional<std::filesystem::path> credentials;  // A NATS .creds file.
  std::optional<std::filesystem::path> ca;
  std::optional<std::filesystem::path> certificate;
  std::optional<std::filesystem::path> key;
  std::optional<std::string> node_name;  // None for the host's.
  double node_seconds = 15;              // Until a silent node's job goes to another.
};

}  // namespace kinevox::cluster
