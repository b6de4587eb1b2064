#include "base/platform/linux_memory.h"

#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "base/platform.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

// The number after `key` on the first line that starts with it. Nothing for a missing file, or for a limit of "max".
std::optional<std::int64_t> read_number(const fs::path& file, std::string_view key = "") {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    std::int64_t number = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) return number;
  }
  return std::nullopt;
}

struct GroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* stat_prefix;
};

constexpr GroupFiles kVersion1 = {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"};
constexpr GroupFiles kVersion2 = {"sys/fs/cgroup", "memory.max", "memory.current", ""};

// Every control group from ours up to the top may have a limit.
void apply_limits(const fs::path& root, const GroupFiles& files, fs::path group, Memory& memory) {
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    if (const auto limit = read_number(folder / files.limit)) {
      std::int64_t used = read_number(folder / files.usage).value_or(0);
      for (const std::string cache : {"active_file ", "inactive_file "}) {
        used -= read_number(folder / "memory.stat", files.stat_prefix + cache).value_or(0);
      }
      memory.total_bytes = std::min(memory.total_bytes, *limit);
      memory.available_bytes = std::min(memory.available_bytes, *limit - std::clamp<std::int64_t>(used, 0, *limit));
    }
    if (group.empty()) return;
  }
}

}  // namespace

Memory platform::measure_memory_under(const fs::path& root) {
  Memory memory{.total_bytes = read_number(root / "proc/meminfo", "MemTotal:").value_or(0) * 1024,
                .available_bytes = read_number(root / "proc/meminfo", "MemAvailable:").value_or(0) * 1024};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // "0::/PATH" in version 2, and "N:memory:/PATH" in version 1.
    const std::size_t path = line.find(":/");
    if (path == std::string::npos) continue;
    const std::string_view controller = std::string_view(line).substr(0, path);
    if (controller == "0:") apply_limits(root, kVersion2, line.substr(path + 2), memory);
    if (controller.ends_with(":memory")) apply_limits(root, kVersion1, line.substr(path + 2), memory);
  }
  return memory;
}

Memory measure_memory() { return platform::measure_memory_under("/"); }

std::int64_t resident_bytes() { return read_number("/proc/self/status", "VmRSS:").value_or(0) * 1024; }

std::int64_t peak_resident_bytes() { return read_number("/proc/self/status", "VmHWM:").value_or(0) * 1024; }

void reset_peak_resident() { std::ofstream("/proc/self/clear_refs") << 5; }  // See proc(5).

std::int64_t footprint_bytes() { return 0; }

#ifdef __GLIBC__
platform::Heap platform::measure_heap() {
  const auto heap = ::mallinfo2();
  return {.used_bytes = static_cast<std::int64_t>(heap.uordblks + heap.hblkhd),
          .free_bytes = static_cast<std::int64_t>(heap.fordblks)};
}

void platform::keep_freed_memory() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

void platform::trim_heap() { ::malloc_trim(0); }
#else
platform::Heap platform::measure_heap() { return {}; }
void platform::keep_freed_memory() {}
void platform::trim_heap() {}
#endif

}  // namespace kinevox
