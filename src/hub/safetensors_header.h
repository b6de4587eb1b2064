#pragma once

#include <filesystem>
#include <optional>

#include "base/config.h"

namespace kinevox {

// The header of a safetensors file, if it can be read and the file holds all the tensors that it lists.
std::optional<Config> header_if_whole(const std::filesystem::path& path);

}  // namespace kinevox
