// The engine that this program links, and the devices that it can use.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "request/placement.h"

namespace kinevox {

struct EngineInfo {
  std::string name;         // "torch" or "mlx"
  std::string version;      //
  std::string cpu_kernels;  // The instruction set chosen for this processor.
  int threads = 0;
};

EngineInfo engine_info();

struct Gpu {
  Device device;
  std::string name;
  std::int64_t total_bytes = 0;
  std::string uuid;  // As nvidia-smi shows it.
};

struct GpuSurvey {
  bool driver_found = false;  // With no driver, having no GPU is ordinary. With one, it is worth telling the user.
  std::vector<Gpu> gpus;
  std::string obstacle;  // With no GPUs: the cause and the remedy, in sentences.
};

// The first call loads CUDA's libraries if there is an NVIDIA driver, which takes about a second.
const GpuSurvey& survey_gpus();

// Makes `device` ready for tensors, or throws an `unavailable` Error.
void open_device(Device device);

// Whether speech there is faster with 8-bit weights than with bf16.
bool prefers_quantized(Device device);

// Whether each row of a product there comes out the same, bit for bit, however many rows are multiplied with it.
bool batches_exactly(Device device);

// Like as_error, and also knows the engine's own ways to run out of memory.
Error as_engine_error(const std::exception& exception);

}  // namespace kinevox
