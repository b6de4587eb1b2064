#include "jobs/router.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "hub/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr std::pair kOldestTorch{2, 11};

bool is_supported(const InstalledEngine& engine) {
  std::pair version{0, 0};
  const char* end = engine.version.data() + engine.version.size();
  if (const char* dot = std::from_chars(engine.version.data(), end, version.first).ptr; dot != end) {
    std::from_chars(dot + 1, end, version.second);
  }
  return engine.name == "torch" && version >= kOldestTorch;
}

const InstalledEngine& choose_engine(const std::string& wanted, std::span<const InstalledEngine> engines) {
  const InstalledEngine* unsupported = nullptr;
  for (const InstalledEngine& engine : engines) {
    if (wanted != "auto" && wanted != engine.name) continue;
    if (is_supported(engine)) return engine;
    unsupported = &engine;
  }
  if (unsupported == nullptr && wanted != "auto") {
    throw refusal("engine", fmt::format("The engine '{}' is not installed.", printable(wanted)), "Use auto.");
  }
  throw Error({.code = ErrorCode::unavailable,
               .field = "engine",
               .cause = unsupported == nullptr
                            ? "No engine is installed."
                            : fmt::format("Kinevox does not run on {} {}.", unsupported->name, unsupported->version),
               .remedy = fmt::format("Build it with torch {}.{} or later.", kOldestTorch.first, kOldestTorch.second)});
}

bool has_room(const Workload& workload, const GpuRoom& gpu) {
  return workload.gpu_bytes <= gpu.room_bytes || std::ranges::count(workload.loaded_on, gpu.device) > 0;
}

Route place_as_asked(const Workload& workload, Device device, const InstalledEngine& engine) {
  Route route{.device = device, .reason = fmt::format("The request names {}.", to_string(device))};
  if (device == kHost) return route;
  const auto gpu = std::ranges::find(engine.gpus, device, &GpuRoom::device);
  if (gpu != engine.gpus.end()) {
    route.must_queue = !has_room(workload, *gpu);
    return route;
  }
  if (engine.gpus.empty())
    throw Error({.code = ErrorCode::unavailable, .field = "device", .cause = engine.gpu_obstacle});
  throw Error(
      {.code = ErrorCode::unavailable,
       .field = "device",
       .cause = fmt::format("There is no usable {}.", to_string(device)),
       .remedy = fmt::format("Use {}; `kinevox doctor` lists the GPUs.", to_string(engine.gpus.front().device))});
}

Route place(const Workload& workload, const InstalledEngine& engine) {
  if (workload.device) return place_as_asked(workload, *workload.device, engine);
  if (workload.kind == Workload::Kind::light_speech)
    return {.reason = "A Piper voice is small, so it runs on the CPU."};
  if (engine.gpus.empty()) {
    return {.reason = engine.driver_found ? "Running on the CPU. " + engine.gpu_obstacle
                                          : "It runs on the CPU, since there is no GPU.",
            .fallback = engine.driver_found};
  }
  const GpuRoom& gpu = engine.gpus.front();
  if (has_room(workload, gpu)) {
    return {.device = gpu.device, .reason = fmt::format("It runs on {} ({}).", to_string(gpu.device), gpu.name)};
  }
  const bool crowded = workload.gpu_bytes <= gpu.total_bytes;
  return {.reason = fmt::format("Running on the CPU, because {} needs about {} and {} {}.", workload.model,
                                format_bytes(workload.gpu_bytes), crowded ? "other jobs leave the GPU" : "the GPU has",
                                format_bytes(crowded ? gpu.room_bytes : gpu.total_bytes)),
          .fallback = true};
}

}  // namespace

Route choose_route(const Workload& workload, std::span<const InstalledEngine> engines) {
  const InstalledEngine& engine = choose_engine(workload.engine, engines);
  Route route = place(workload, engine);
  route.engine = engine.name;
  route.version = engine.version;
  route.reason += fmt::format(" The engine is {} {}, {}.", engine.name, engine.version,
                              workload.engine != "auto" ? "as asked"
                              : engines.size() == 1     ? "the only one installed"
                                                        : "the first installed that can run it");
  if (!workload.on_disk) route.reason += fmt::format(" The weights of {} are not on disk yet.", workload.model);
  return route;
}

Route fall_back_to_host(const Route& route, std::string_view because) {
  return {.engine = route.engine,
          .version = route.version,
          .reason = fmt::format("Running on the CPU, because {}.", because),
          .fallback = true};
}

}  // namespace kinevox
