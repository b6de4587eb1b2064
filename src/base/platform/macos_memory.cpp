#include <mach/mach.h>
#include <malloc/malloc.h>
#include <sys/sysctl.h>

#include <algorithm>
#include <mutex>

#include "base/memory.h"
#include "base/platform.h"

namespace kinevox {
namespace {

task_vm_info_data_t own_memory() {
  task_vm_info_data_t info{};
  mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
  ::task_info(mach_task_self(), TASK_VM_INFO, reinterpret_cast<task_info_t>(&info), &count);
  return info;
}

// The kernel's own peak cannot be reset. Until it is passed, the peak since a reset is the most that we have seen.
struct Peak {
  std::mutex mutex;
  std::uint64_t kernels_at_reset = 0;
  std::uint64_t seen = 0;
} peak;

}  // namespace

Memory measure_memory() {
  std::int64_t total = 0;
  std::size_t size = sizeof total;
  ::sysctlbyname("hw.memsize", &total, &size, nullptr, 0);

  static const host_t host = ::mach_host_self();  // Each call would add a reference to the port.
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  ::host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count);
  // Pages that were read ahead are counted both as free and as a file's.
  const std::int64_t available =
      std::int64_t{pages.free_count} - pages.speculative_count + pages.external_page_count + pages.purgeable_count;
  return {.total_bytes = total,
          .available_bytes = std::min(total, available * static_cast<std::int64_t>(vm_kernel_page_size))};
}

std::int64_t resident_bytes() {
  const std::scoped_lock lock(peak.mutex);
  const std::uint64_t now = own_memory().resident_size;
  peak.seen = std::max(peak.seen, now);
  return static_cast<std::int64_t>(now);
}

std::int64_t peak_resident_bytes() {
  const std::scoped_lock lock(peak.mutex);
  const task_vm_info_data_t now = own_memory();
  const bool passed = now.resident_size_peak > peak.kernels_at_reset;
  peak.seen = std::max(peak.seen, passed ? now.resident_size_peak : now.resident_size);
  return static_cast<std::int64_t>(peak.seen);
}

void reset_peak_resident() {
  const std::scoped_lock lock(peak.mutex);
  const task_vm_info_data_t now = own_memory();
  peak.kernels_at_reset = now.resident_size_peak;
  peak.seen = now.resident_size;
}

std::int64_t footprint_bytes() { return static_cast<std::int64_t>(own_memory().phys_footprint); }

platform::Heap platform::measure_heap() {
  malloc_statistics_t heap{};
  ::malloc_zone_statistics(/*zone=*/nullptr, &heap);  // All of them.
  const auto used = static_cast<std::int64_t>(heap.size_in_use);
  return {.used_bytes = used, .free_bytes = std::max<std::int64_t>(0, heap.size_allocated - used)};
}

void platform::keep_freed_memory() {}  // It has a cache of large blocks, and no call that sets its size.

void platform::trim_heap() { ::malloc_zone_pressure_relief(/*zone=*/nullptr, /*goal=*/0); }

}  // namespace kinevox
