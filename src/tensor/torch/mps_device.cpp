#include "tensor/torch/mps_device.h"

#include <ATen/detail/MPSHooksInterface.h>
#include <ATen/mps/MPSAllocatorInterface.h>

#include <algorithm>
#include <atomic>

#ifdef __APPLE__
#include <ATen/mps/MPSDevice.h>
#endif

#include "base/memory.h"

namespace kinevox::mps {
namespace {

const at::MPSHooksInterface& hooks() { return at::detail::getMPSHooks(); }

// at::mps::getIMPSAllocator() gives the same, but links only on macOS.
const at::mps::IMPSAllocator& allocator() {
  return *static_cast<const at::mps::IMPSAllocator*>(hooks().getMPSDeviceAllocator());
}

std::string gpu_name() {
#ifdef __APPLE__
  return at::mps::MPSDevice::getInstance()->getName();
#else
  return "MPS";
#endif
}

class Peak {
 public:
  // The peak, with `now` taken in.
  std::int64_t with(std::size_t now) {
    const auto bytes = static_cast<std::int64_t>(now);
    std::int64_t most = most_;
    while (most < bytes && !most_.compare_exchange_weak(most, bytes)) {
    }
    return std::max(most, bytes);
  }

  void reset() { most_ = 0; }

 private:
  std::atomic<std::int64_t> most_ = 0;
};

Peak active_peak;
Peak driver_peak;

class Memory : public GpuMemory {
 public:
  void synchronize() override { hooks().deviceSynchronize(); }

  std::int64_t available_memory() override {
    const AllocatorMemory held = allocator_memory();
    const std::int64_t free = std::min(held.recommended - held.driver, measure_memory().available_bytes);
    return std::max<std::int64_t>(free + held.cache, 0);
  }

  std::int64_t peak_memory() override { return driver_peak.with(allocator().getDriverAllocatedMemory()); }

  void reset_peak_memory() override {
    active_peak.reset();
    driver_peak.reset();
    note_peaks();
  }

  AllocatorMemory allocator_memory() override {
    const at::mps::IMPSAllocator& heaps = allocator();
    const auto active = static_cast<std::int64_t>(heaps.getCurrentAllocatedMemory());
    // Another thread may allocate between two readings.
    return {.active = active,
            .cache = std::max<std::int64_t>(static_cast<std::int64_t>(heaps.getTotalAllocatedMemory()) - active, 0),
            .peak = active_peak.with(active),
            .driver = static_cast<std::int64_t>(heaps.getDriverAllocatedMemory()),
            .recommended = static_cast<std::int64_t>(heaps.getRecommendedMaxMemory())};
  }

  void release_memory() override { allocator().emptyCache(); }

  // Both marks are shares of the recommended size, up to 2, and 0 would mean no limit. Above the low one the allocator
  // frees its cache, and takes heaps of the size asked for and not of 1 GiB.
  void limit_memory(std::int64_t bytes) override {
    const auto recommended = static_cast<double>(allocator().getRecommendedMaxMemory());
    const double high = std::clamp(static_cast<double>(bytes), 1.0, 2 * recommended);
    allocator().setHighWatermarkRatio(high / recommended);
    allocator().setLowWatermarkRatio(std::max(high - 0x1p31, high / 2) / recommended);
  }
};

}  // namespace

std::optional<GpuSurvey> survey() {
  if (!hooks().isBuilt()) return std::nullopt;
  if (!hooks().hasMPS()) {
    return GpuSurvey{.driver_found = true,
                     .obstacle =
                         "Metal offers no GPU that libtorch can use. It needs Apple Silicon and macOS 14 or "
                         "later, and a virtual machine may have none."};
  }
  const Gpu gpu{.device = kMetal, .name = gpu_name(), .total_bytes = measure_memory().total_bytes};
  return GpuSurvey{.driver_found = true, .gpus = {gpu}};
}

GpuMemory& memory() {
  static Memory instance;
  return instance;
}

void note_peaks() {
  active_peak.with(allocator().getCurrentAllocatedMemory());
  driver_peak.with(allocator().getDriverAllocatedMemory());
}

}  // namespace kinevox::mps
