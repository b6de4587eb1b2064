// How much room this machine has.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/memory.h"

namespace kinevox {

// On the disk that `folder` is on, or will be once it is made.
std::int64_t free_disk_bytes(const std::filesystem::path& folder);

}  // namespace kinevox
