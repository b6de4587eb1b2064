#pragma once

#include <filesystem>
#include <string>

namespace kinevox {

// A server's TOML file as a JSON object. The table `models` becomes the list `model`, of NAME=FOLDER.
std::string read_serve_config(const std::filesystem::path& file);

}  // namespace kinevox
