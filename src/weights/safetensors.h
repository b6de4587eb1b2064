#pragma once

#include <filesystem>
#include <memory>

#include "weights/source.h"

namespace kinevox {

// Maps a .safetensors file, having checked its whole header. If the file is absent and FILE.index.json is there, maps
// the shards that it lists. A tensor's pages leave resident memory when the last handle to it goes.
std::shared_ptr<const WeightSource> open_safetensors(const std::filesystem::path& file);

}  // namespace kinevox
