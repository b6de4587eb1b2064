#include "jobs/worker_status.h"

#include <algorithm>

#include "request/device_traits.h"

namespace kinevox {

std::string_view to_string(WorkerState state) {
  return state == WorkerState::cold ? "cold" : state == WorkerState::warming ? "warming" : "warm";
}

// A process's resident size leaves out what it holds on Apple's GPU, and its footprint does not.
std::int64_t device_bytes(const WorkerMemory& memory, Device device) {
  if (device.kind == Device::Kind::cpu) return memory.resident_bytes;
  const DeviceTraits traits = traits_of(device);
  const std::int64_t allocated = memory.active_bytes + memory.cache_bytes + traits.context_bytes;
  return traits.unified_memory ? std::max(allocated, memory.footprint_bytes) : allocated;
}

}  // namespace kinevox
