// What this machine is, and how much room it has.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/memory.h"
#include "jobs/router.h"

namespace kinevox {

Hardware this_hardware();

// On the disk that `folder` is on, or will be once it is made.
std::int64_t free_disk_bytes(const std::filesystem::path& folder);

}  // namespace kinevox
