#include "request/memory_budget.h"

#include <algorithm>
#include <cmath>

#include "base/memory.h"
#include "request/checks.h"
#include "request/device_traits.h"

namespace kinevox {
namespace {

constexpr double kMiB = 1 << 20;
constexpr double kGiB = 1 << 30;

bool shares_with_host(Device device) { return device != kHost && traits_of(device).unified_memory; }

// The most that a plan could take without the user's limit.
double ceiling_bytes(const VideoMemory& memory) {
  if (!shares_with_host(memory.device)) return static_cast<double>(memory.free_bytes);
  return static_cast<double>(memory.working_set_bytes.value_or(memory.free_bytes / 4 * 3));  // As Metal's mostly is.
}

// Of shared memory, a quarter is left to other programs and to the files being read.
double wanted_bytes(const VideoMemory& memory) {
  const double available = available_bytes(memory);
  if (!shares_with_host(memory.device)) return available;
  return std::min({available, 1.0 * memory.free_bytes, 0.75 * memory.free_host_bytes});
}

}  // namespace

// Metal's are for MPS, whose composed operations take more than MLX's. They are from a count of its tensors at
// 1280x704, and the floor is an allowance, not measured, for what its heaps and graphs add.
Overheads overheads_on(Device device) {
  switch (device.kind) {
    case Device::Kind::cuda:
      return {.floor = 150 * kMiB, .weight = 2.07, .value = 2, .widths_per_token = 11};
    case Device::Kind::metal:
      return {.floor = kGiB,
              .weight = 2.07,
              .value = 2,
              .widths_per_token = 16,
              .scores = 2 * 4.0 * kMetalMostScores,
              .volumes = 2.7,
              .text_layers = 3};
    case Device::Kind::cpu:
      break;
  }
  return {.floor = 250 * kMiB, .weight = 2, .value = 4, .widths_per_token = 15};
}

double available_bytes(const VideoMemory& memory) {
  const double most = ceiling_bytes(memory);
  if (!memory.limit) return memory.device == kHost ? most - std::min(1.0 * kHostReserveBytes, most / 8) : most;
  return std::clamp(static_cast<double>(*memory.limit - traits_of(memory.device).context_bytes), 0.0, most);
}

double room_bytes(const VideoMemory& memory) {
  return 0.97 * wanted_bytes(memory) - overheads_on(memory.device).floor;  // The rest is for the estimates' error.
}

double place_blocks(VideoPlan& plan, double block, double room, const VideoMemory& memory) {
  const DeviceTraits traits = traits_of(memory.device);
  const int fitting = static_cast<int>(std::clamp(room / block, 0.0, 1.0 * plan.blocks));
  int slots = 0;
  if (fitting < plan.blocks) {
    const int in_flight = 1 + traits.blocks_ahead;
    const double to_pin = std::min((plan.blocks - fitting + in_flight) * block,
                                   static_cast<double>(memory.free_host_bytes - kHostReserveBytes));
    plan.pinned = traits.pins_memory && fitting >= in_flight && to_pin >= in_flight * block;
    plan.pinned_bytes = plan.pinned ? std::llround(to_pin) : 0;
    // In unified memory, a block as it was read and its copy for the device are held together.
    slots = plan.pinned ? in_flight : traits.unified_memory ? 2 : 1;
  }
  plan.resident_blocks = std::max(0, fitting - slots);
  return (plan.resident_blocks + slots) * block;
}

Error lack_of_memory(const std::string& asked, const VideoPlan& plan, const std::optional<std::string>& smaller,
                     const VideoMemory& memory) {
  const bool limited = memory.limit && plan.available_bytes < ceiling_bytes(memory);
  const char* more = "raise the memory limit";
  if (!limited) more = shares_with_host(memory.device) ? "use a Mac with more memory" : "free some memory there";
  return refusal(limited ? "memory_limit" : "size",
                 fmt::format("{} needs {:.2f} GiB on {}, and {:.2f} GiB is available.", asked, plan.peak_bytes / kGiB,
                             to_string(memory.device), plan.available_bytes / kGiB),
                 smaller ? fmt::format("{} would fit; or {}.", *smaller, more)
                         : fmt::format("No size would fit: {}, or use another device.", more));
}

}  // namespace kinevox
