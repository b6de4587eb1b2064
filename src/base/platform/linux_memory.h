#pragma once

#include <filesystem>

#include "base/memory.h"

namespace kinevox::platform {

// measure_memory(), with /proc and /sys looked for in `root`.
Memory measure_memory_under(const std::filesystem::path& root);

}  // namespace kinevox::platform
