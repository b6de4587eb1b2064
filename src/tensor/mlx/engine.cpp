#include "tensor/engine.h"

#include <fmt/format.h>
#include <mlx/config.h>
#include <mlx/memory.h>
#include <mlx/version.h>

#include <algorithm>
#include <new>

#include "base/memory.h"
#include "tensor/mlx/metal.h"
#include "tensor/mlx/queue.h"

namespace kinevox {
namespace {

// By default MLX keeps freed buffers up to its memory limit, which on a Mac is nearly all of the memory.
constexpr std::int64_t kMostCacheBytes = std::int64_t{4} << 30;
constexpr int kMemoryPerCacheByte = 16;

GpuSurvey survey() {
  if (!mx::is_available(mx::Device::gpu) || mx::device_count(mx::Device::gpu) == 0) {
    return {.obstacle = "MLX has no GPU here. It uses only that of a Mac with Apple Silicon."};
  }
  const Gpu gpu{.device = kMetal,
                .name = std::get<std::string>(mx::device_info(mx::Device::gpu).at("device_name")),
                .total_bytes = metal_bytes("memory_size")};
  return {.driver_found = true, .gpus = {gpu}};
}

}  // namespace

// The version is the loaded library's, not the headers'.
EngineInfo engine_info() { return {.name = "mlx", .version = mx::version(), .cpu_kernels = "mlx", .threads = 1}; }

const GpuSurvey& survey_gpus() {
  static const GpuSurvey result = survey();
  return result;
}

void open_device(Device device) {
  if (const GpuSurvey& found = survey_gpus(); device != kHost && (device != kMetal || found.gpus.empty())) {
    throw Error({.code = ErrorCode::unavailable,
                 .field = "device",
                 .cause = fmt::format("The engine mlx cannot use the device {}.", to_string(device)),
                 .remedy = found.gpus.empty() ? found.obstacle + " Use the device cpu, or the engine torch."
                                              : "Use metal or cpu."});
  }
  queue::enter();
  mx::config::update("MLX_ENABLE_TF32", 0);    // Else the M5 and later multiply float32 with fewer bits.
  mx::config::update("MLX_CONV_WINOGRAD", 0);  // It keeps its transforms in bf16, which costs most of the precision.
  mx::set_cache_limit(std::min(measure_memory().total_bytes / kMemoryPerCacheByte, kMostCacheBytes));
  if (device == kHost) return;
  queue::use_gpu();
  mx::set_wired_limit(recommended_bytes());  // Else macOS may page weights out between two steps.
}

bool prefers_quantized(Device /*device*/) { return true; }

bool batches_exactly(Device /*device*/) { return false; }

Error as_engine_error(const std::exception& exception) {
  const std::string_view message = exception.what();
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  if (says("malloc]") || says("OutOfMemory")) return as_error(std::bad_alloc());
  if (says("[METAL] Command buffer execution failed")) {
    return Error({.code = ErrorCode::generation_failed,
                  .cause = fmt::format("macOS stopped the GPU's work. {}", message),
                  .remedy = "Close other programs that use the GPU, or set KINEVOX_MLX_PIECE_GFLOP=200 to give it "
                            "less at a time."});
  }
  return as_error(exception);
}

}  // namespace kinevox
