// What a device has room for, and what this process uses of it.
#pragma once

#include <cstdint>

#include "request/placement.h"

namespace kinevox {

// Waits until the device has done all that it was given.
void synchronize(Device device);

// The bytes that this process could still get for tensors. On the host, that is the system's available memory, or
// what a control group leaves if that is less.
std::int64_t available_memory(Device device);

// The most bytes held since the start or reset_peak_memory(). On a GPU that is all that the allocator took from the
// driver, which leaves out CUDA's own context; on the host it is resident memory.
std::int64_t peak_memory(Device device);
void reset_peak_memory(Device device);

// What a device's allocator holds now. On the host that is malloc, which keeps no peak, so `peak` is `active` there.
struct AllocatorMemory {
  std::int64_t active = 0;
  std::int64_t cache = 0;  // Freed, and kept for reuse.
  std::int64_t peak = 0;   // Of `active`, since the start or reset_peak_memory().

  std::int64_t driver = 0;       // All that Metal has given the process, where the engine can tell.
  std::int64_t recommended = 0;  // The most that Metal recommends that a process use.
};

// Any thread may ask, while another computes.
AllocatorMemory allocator_memory(Device device);

// Gives back to the system what freed tensors left with the allocator.
void release_memory(Device device);

// From now on, a tensor that would take a GPU's allocator past `bytes` fails as out of memory. The host has no such
// limit and MLX's only slows it down, so there the memory plan alone keeps to it.
void limit_memory(Device gpu, std::int64_t bytes);

}  // namespace kinevox
