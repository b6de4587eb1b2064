// How much room this machine has.
#pragma once

#include <cstdint>
#include <filesystem>

namespace kinevox {

struct Memory {
  std::int64_t total_bytes = 0;
  std::int64_t available_bytes = 0;  // Without swapping. Cached files count as available.
};

// The machine's memory, or less under the limit of a container or service. /proc and /sys are looked for in `root`.
Memory measure_memory(const std::filesystem::path& root = "/");

// On the disk that `folder` is on, or will be once it is made.
std::int64_t free_disk_bytes(const std::filesystem::path& folder);

}  // namespace kinevox
