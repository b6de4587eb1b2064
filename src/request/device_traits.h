// What differs between the kinds of device, whichever engine drives them. Plans, pipelines and the scheduler ask here,
// and models name no device.
//
// What Metal demands beyond these holds on every device: the vocoder computes in float32, DType has no float64, and a
// copy from anything but pinned memory has ended when it returns.
#pragma once

#include <cstdint>

#include "base/memory.h"
#include "request/placement.h"

namespace kinevox {

struct DeviceTraits {
  bool unified_memory = false;     // The device's memory is the host's, so whatever else runs shares it.
  bool pins_memory = false;        // Streamed weights can wait in pinned host memory, and arrive beside the computing.
  int blocks_ahead = 0;            // How many streamed blocks are fetched while an earlier one computes.
  bool records_steps = false;      // A Replay is recorded once and launched whole.
  bool warms_up = false;           // A speech model that is loaded ahead of its first request says a word to itself.
  std::int64_t context_bytes = 0;  // What a process takes of the device before its first tensor.
};

// An allowance for Metal's compiled kernels and command buffers. It has not been measured.
inline constexpr std::int64_t kMetalContextBytes = std::int64_t{300} << 20;

// The most scores of attention that MPS is given to hold at once, each in float32 and at most twice.
inline constexpr std::int64_t kMetalMostScores = std::int64_t{1} << 25;

constexpr DeviceTraits traits_of(Device device) {
  switch (device.kind) {
    case Device::Kind::cuda:
      return {.pins_memory = true,
              .blocks_ahead = 2,
              .records_steps = true,
              .warms_up = true,
              .context_bytes = kCudaContextBytes};
    case Device::Kind::metal:
      return {.unified_memory = true, .blocks_ahead = 1, .context_bytes = kMetalContextBytes};
    case Device::Kind::cpu:
      break;
  }
  return {.unified_memory = true, .warms_up = true};
}

}  // namespace kinevox
