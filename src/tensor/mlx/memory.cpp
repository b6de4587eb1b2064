#include "tensor/memory.h"

#include <mlx/memory.h>

#include <algorithm>
#include <cassert>

#include "base/memory.h"
#include "base/platform.h"
#include "tensor/mlx/metal.h"
#include "tensor/mlx/queue.h"

namespace kinevox {

void synchronize(Device /*device*/) { queue::drain(); }

std::int64_t available_memory(Device device) {
  const std::int64_t free = measure_memory().available_bytes;
  if (device == kHost) return free;
  const AllocatorMemory held = allocator_memory(device);
  return std::max<std::int64_t>(0, std::min(free + held.cache, held.recommended - held.active));
}

std::int64_t peak_memory(Device device) {
  return device == kHost ? peak_resident_bytes() : allocator_memory(device).peak;
}

void reset_peak_memory(Device device) {
  mx::reset_peak_memory();
  if (device == kHost) reset_peak_resident();
}

// One allocator serves the CPU and the GPU. Its peak is 0 from a reset to the next allocation.
AllocatorMemory allocator_memory(Device device) {
  const auto active = static_cast<std::int64_t>(mx::get_active_memory());
  return {.active = active,
          .cache = static_cast<std::int64_t>(mx::get_cache_memory()),
          .peak = std::max(active, static_cast<std::int64_t>(mx::get_peak_memory())),
          .recommended = device == kHost ? 0 : recommended_bytes()};
}

void release_memory(Device /*device*/) {
  queue::drain();
  mx::clear_cache();
  platform::trim_heap();
}

// Past its limit, MLX gives up its cache and waits for the work in flight, but it does not fail.
void limit_memory(Device gpu, std::int64_t bytes) {
  assert(gpu != kHost);
  mx::set_memory_limit(bytes);
}

}  // namespace kinevox
