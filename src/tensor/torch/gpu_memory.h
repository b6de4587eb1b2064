#pragma once

#include <cstdint>

#include "tensor/memory.h"

namespace kinevox {

// The operations of tensor/memory.h, on one GPU.
class GpuMemory {
 public:
  virtual ~GpuMemory() = default;

  virtual void synchronize() = 0;
  virtual std::int64_t available_memory() = 0;
  virtual std::int64_t peak_memory() = 0;
  virtual void reset_peak_memory() = 0;
  virtual AllocatorMemory allocator_memory() = 0;
  virtual void release_memory() = 0;
  virtual void limit_memory(std::int64_t bytes) = 0;
};

}  // namespace kinevox
