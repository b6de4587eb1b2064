// The memory that a clip or an image is planned for.
#pragma once

#include <cstdint>
#include <optional>

#include "base/memory.h"
#include "request/device_traits.h"
#include "request/video_plan.h"
#include "tensor/engine.h"
#include "tensor/memory.h"

namespace kinevox {

// `kept_bytes` are held already, and count as free since the plan counts them as taken.
inline VideoMemory free_memory(Device device, bool keep_warm, std::int64_t kept_bytes = 0) {
  open_device(device);
  const std::int64_t working_set = allocator_memory(device).recommended;
  return {.device = device,
          .free_bytes = available_memory(device) + kept_bytes,
          .free_host_bytes = available_memory(kHost) + (traits_of(device).unified_memory ? kept_bytes : 0),
          .keep_warm = keep_warm,
          .working_set_bytes = working_set > 0 ? std::optional(working_set) : std::nullopt};
}

// So much of the device's and all of the host's. It opens no device.
inline VideoMemory memory_of(Device device, bool keep_warm, std::int64_t capacity) {
  return {.device = device,
          .free_bytes = capacity,
          .free_host_bytes = measure_memory().total_bytes,
          .keep_warm = keep_warm};
}

}  // namespace kinevox
