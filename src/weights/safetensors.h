#pragma once

#include <filesystem>
#include <memory>

#include "weights/source.h"

namespace kinevox {

// Maps a .safetensors file, having checked its whole header. If the file is absent, maps the shards that
// FILE.index.json lists; or, if none of those is there, the series that starts with STEM-00001-of-N.safetensors. A
// tensor's pages leave resident memory when the last handle to it goes.
std::shared_ptr<const WeightSource> open_safetensors(const std::filesystem::path& file);

}  // namespace kinevox
