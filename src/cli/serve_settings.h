// A server's settings: from its TOML file, then from variables, then from flags, each overriding the one before.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/settings.h"

namespace kinevox {

// The key `api_key` of the file is the variable KINEVOX_API_KEY and the flag --api-key.
struct ServeOption {
  const char* key;
  const char* value_name;  // Null for a switch, which --no-KEY turns off.
  const char* help;
  bool repeatable = false;
};

std::span<const ServeOption> serve_options();

// Whether `kinevox node` has it too. The rest concern only a server's clients.
bool is_node_option(const ServeOption& option);

struct ServeFlags {
  std::optional<std::filesystem::path> config;              // Without one, config.toml at home, if it is there.
  std::vector<std::pair<std::string, std::string>> values;  // By key.
  bool ltx_desktop = false;
  bool exit_with_parent = false;
};

// An Error says which file, variable or flag is at fault.
ServerSettings read_server_settings(const ServeFlags& flags);

}  // namespace kinevox
