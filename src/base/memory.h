// Memory figures. Each system's are in platform/.
#pragma once

#include <cstdint>

namespace kinevox {

// What a plan leaves to the rest of the machine, which cannot reclaim pinned memory or weights in use.
inline constexpr std::int64_t kHostReserveBytes = std::int64_t{3} << 30;

// What a process takes of a GPU before its first tensor.
inline constexpr std::int64_t kCudaContextBytes = std::int64_t{700} << 20;

struct Memory {
  std::int64_t total_bytes = 0;
  std::int64_t available_bytes = 0;  // Without swapping. Cached files count as available.
};

// The machine's memory, or less under the limit of a container or service.
Memory measure_memory();

std::int64_t resident_bytes();

// The most resident memory that this process has held, since its start or reset_peak_resident().
std::int64_t peak_resident_bytes();
void reset_peak_resident();

// What macOS charges to this process: its compressed pages and its GPU's memory too, but no mapped file. 0 on Linux.
std::int64_t footprint_bytes();

}  // namespace kinevox
