#include "tensor/memory.h"

#include <cassert>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/memory.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {

void synchronize(Device device) {
  if (device != kHost) cuda_module(device.index).synchronize();
}

std::int64_t available_memory(Device device) {
  return device == kHost ? measure_memory().available_bytes : cuda_module(device.index).available_memory();
}

std::int64_t peak_memory(Device device) {
  return device == kHost ? peak_resident_bytes() : cuda_module(device.index).peak_memory();
}

void reset_peak_memory(Device device) {
  if (device == kHost) {
    reset_peak_resident();
  } else {
    cuda_module(device.index).reset_peak_memory();
  }
}

AllocatorMemory allocator_memory(Device device) {
  if (device != kHost) return cuda_module(device.index).allocator_memory();
#ifdef __GLIBC__
  const auto heap = ::mallinfo2();
  const auto active = static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  return {.active = active, .cache = static_cast<std::int64_t>(heap.fordblks), .peak = active};
#else
  return {};
#endif
}

void release_memory(Device device) {
  if (device != kHost) cuda_module(device.index).release_memory();
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

void limit_memory(Device gpu, std::int64_t bytes) {
  assert(gpu != kHost);
  cuda_module(gpu.index).limit_memory(bytes);
}

}  // namespace kinevox
