// The flags that say where a request runs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace kinevox {

struct VenueOptions {
  std::optional<std::string> server;
  bool local = false;
  std::optional<std::filesystem::path> lease_file;
};

}  // namespace kinevox
