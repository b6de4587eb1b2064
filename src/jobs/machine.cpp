#include "jobs/machine.h"

namespace kinevox {

namespace fs = std::filesystem;

Hardware this_hardware() {
#if defined(__APPLE__) && defined(__aarch64__)
  constexpr bool kAppleSilicon = true;
#else
  constexpr bool kAppleSilicon = false;
#endif
  return {.apple_silicon = kAppleSilicon, .memory_bytes = measure_memory().total_bytes};
}

std::int64_t free_disk_bytes(const fs::path& folder) {
  for (fs::path place = fs::absolute(folder); true; place = place.parent_path()) {
    std::error_code absent;
    const fs::space_info space = fs::space(place, absent);
    if (!absent) return static_cast<std::int64_t>(space.available);
    if (!place.has_relative_path()) return 0;
  }
}

}  // namespace kinevox
