// One of the pool's workers, for those who report on it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "request/messages.h"

namespace kinevox {

enum class WorkerState { cold, warming, warm };

std::string_view to_string(WorkerState state);

struct WorkerStatus {
  std::string model;
  std::string engine;
  Device device;
  std::optional<Quantization> quantize;  // If requests named one.
  WorkerState state = WorkerState::cold;
  int pid = 0;
  int requests = 0;
  double idle_seconds = 0;
  WorkerMemory memory;
};

// What a worker that computes on `device` takes of that device's memory.
std::int64_t device_bytes(const WorkerMemory& memory, Device device);

}  // namespace kinevox
