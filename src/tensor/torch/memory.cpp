#include "tensor/memory.h"

#include <cassert>

#include "base/memory.h"
#include "base/platform.h"
#include "tensor/torch/cuda_module.h"
#include "tensor/torch/mps_device.h"

namespace kinevox {
namespace {

GpuMemory& memory_of(Device gpu) { return gpu == kMetal ? mps::memory() : cuda_module(gpu.index); }

}  // namespace

void synchronize(Device device) {
  if (device != kHost) memory_of(device).synchronize();
}

std::int64_t available_memory(Device device) {
  return device == kHost ? measure_memory().available_bytes : memory_of(device).available_memory();
}

std::int64_t peak_memory(Device device) {
  return device == kHost ? peak_resident_bytes() : memory_of(device).peak_memory();
}

void reset_peak_memory(Device device) {
  if (device == kHost) {
    reset_peak_resident();
  } else {
    memory_of(device).reset_peak_memory();
  }
}

AllocatorMemory allocator_memory(Device device) {
  if (device != kHost) return memory_of(device).allocator_memory();
  const platform::Heap heap = platform::measure_heap();
  return {.active = heap.used_bytes, .cache = heap.free_bytes, .peak = heap.used_bytes};
}

void release_memory(Device device) {
  if (device != kHost) memory_of(device).release_memory();
  platform::trim_heap();
}

void limit_memory(Device gpu, std::int64_t bytes) {
  assert(gpu != kHost);
  memory_of(gpu).limit_memory(bytes);
}

}  // namespace kinevox
