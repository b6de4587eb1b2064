// Health, the GPU, telemetry and shutdown.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "base/utc.h"
#include "server/desktop/versions.h"

namespace kinevox::desktop {
namespace {

using Gpu = std::optional<WorkerSurvey::Gpu>;

Gpu find_gpu(Runtime& runtime) {
  const std::vector<WorkerSurvey::Gpu> gpus = runtime.survey(kTorch).gpus;
  return gpus.empty() ? Gpu() : gpus.front();
}

// What is in use is what our workers hold.
Json gpu_json(const Gpu& gpu, Runtime& runtime) {
  if (!gpu) return {{"name", "Unknown"}, {"vram", 0}, {"vramUsed", 0}};
  std::int64_t used = 0;
  for (const WorkerStatus& worker : runtime.workers().status()) {
    if (worker.device == gpu->device) used += device_bytes(worker.memory, worker.device);
  }
  return {{"name", gpu->device == kMetal ? gpu->name + " (MPS)" : gpu->name},
          {"vram", mebibytes(gpu->total_bytes)},
          {"vramUsed", mebibytes(used)}};
}

// The application restarts a backend that is slow to answer this, so it does not wait for the GPU to be found.
Json health(const Backend& backend, const std::shared_future<Gpu>& search) {
  const bool searched = search.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  const Install install = active_install(backend, backend.choices());
  const bool loaded = backend.services.runtime.workers().is_warm(install.model);
  const Json model = {{"id", "fast"}, {"name", "LTX-2 Fast"}, {"loaded", loaded}, {"downloaded", install.has_model}};
  return {{"status", "ok"},
          {"models_loaded", loaded},
          {"active_model", loaded ? Json("fast") : Json()},
          {"gpu_info", gpu_json(searched ? search.get() : Gpu(), backend.services.runtime)},
          {"sage_attention", false},
          {"models_status", Json::array({model})}};
}

Json gpu_info(Runtime& runtime) {
  const Gpu gpu = find_gpu(runtime);
  const Json described = gpu_json(gpu, runtime);
  return {{"cuda_available", gpu && gpu->device != kMetal},
          {"mps_available", gpu && gpu->device == kMetal},
          {"gpu_available", gpu.has_value()},
          {"gpu_name", gpu ? described["name"] : Json()},
          {"vram_gb", gpu ? Json(gpu->total_bytes >> 30) : Json()},
          {"gpu_info", described}};
}

// Null where no worker of libtorch is on Apple's GPU.
Json mps_figures(Runtime& runtime, const std::string& prefix) {
  std::optional<WorkerMemory> memory;
  for (const WorkerStatus& worker : runtime.workers().status()) {
    if (worker.engine == kTorch && worker.device == kMetal) memory = worker.memory;
  }
  return {{prefix + "allocated_mib", memory ? Json(mebibytes(memory->active_bytes)) : Json()},
          {prefix + "driver_mib", memory ? Json(mebibytes(memory->driver_bytes)) : Json()},
          {prefix + "recommended_max_mib", memory ? Json(mebibytes(memory->recommended_bytes)) : Json()}};
}

Json mps_info(Runtime& runtime) {
  const Gpu gpu = find_gpu(runtime);
  Json info = {{"available", gpu && gpu->device == kMetal}};
  info.update(mps_figures(runtime, ""));
  return info;
}

Json in_mebibytes(const Json& bytes) { return bytes.is_null() ? Json() : Json(mebibytes(bytes.get<std::int64_t>())); }

// `run` is one of our telemetry's, or null. What it lacks comes out null.
Json mlx_figures(Json run) {
  if (run["identity"]["engine"] != kMlx) run = {};
  Json status = run["status"];
  if (status == "succeeded") status = "success";
  if (status == "failed" || status == "interrupted") status = "error";
  return {{"mlx_active_mib", in_mebibytes(run["memory"]["engine_active_bytes"])},
          {"mlx_cache_mib", in_mebibytes(run["memory"]["engine_cache_bytes"])},
          {"mlx_peak_mib", in_mebibytes(run["memory"]["engine_peak_bytes"])},
          {"mlx_profile_status", status},
          {"mlx_profile_phase", run["phase"]},
          {"mlx_profile_path", run["profile"]},
          {"mlx_profile_sampled_at", status.is_null() ? Json() : Json(format_utc(run["updated_at"].get<double>()))},
          {"mlx_runtime_identity", run["identity"]}};
}

Json telemetry(const Services& services) {
  Runtime& runtime = services.runtime;
  Json ours = Json::parse(services.telemetry.document(runtime.workers().status(), runtime.leases().status()));
  Json run, lease = {{"status", "idle"}, {"waited_seconds", 0.0}};
  for (const Json& each : ours["running"]) {
    if (lane_of(each["kind"].get<std::string>()) != "speech") run = each;
  }
  for (const Json& each : ours["leases"]) {
    if (each["status"] != "idle") lease = each;
  }
  const Json mlx = mlx_figures(run.is_null() ? ours["last"] : run);
  Json shown = {{"sampled_at", format_utc(ours["sampled_at"].get<double>())},
                {"active_engine", Json(run["identity"]["engine"])},
                {"active_pipeline", Json(run["kind"])},
                {"process_rss_mib", in_mebibytes(ours["memory"]["process_tree_bytes"])},
                {"system_total_mib", in_mebibytes(ours["memory"]["system_total_bytes"])},
                {"system_available_mib", in_mebibytes(ours["memory"]["system_available_bytes"])},
                {"local_metal_lease_status", Json(lease["status"])},
                {"local_metal_lease_reason", Json(lease["reason"])},
                {"local_metal_lease_waited_seconds", Json(lease["waited_seconds"])},
                {"local_metal_lease_owner", Json(lease["owner"])}};
  shown.update(mlx);
  shown.update(mps_figures(runtime, "mps_"));
  return shown;
}

// As the application's own signal would. The wait lets the answer out first.
Json shut_down() {
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    ::kill(::getpid(), SIGTERM);
  }).detach();
  return {{"status", "shutting_down"}};
}

}  // namespace

void add_status_routes(http::Routes& routes, const Backend& backend) {
  Runtime& runtime = backend.services.runtime;
  const std::shared_future<Gpu> search = std::async(std::launch::async, [&runtime] {
    try {
      return find_gpu(runtime);
    } catch (const Error&) {  // /api/gpu-info tells why.
      return Gpu();
    }
  });
  serve(routes, operation("GET", "/health"), [&, search](const http::Request&) { return health(backend, search); });
  serve(routes, operation("GET", "/api/gpu-info"), [&](const http::Request&) { return gpu_info(runtime); });
  serve(routes, operation("GET", "/api/gpu-info/mps"), [&](const http::Request&) { return mps_info(runtime); });
  serve(routes, operation("GET", "/api/runtime-telemetry"),
        [&](const http::Request&) { return telemetry(backend.services); });
  serve(routes, operation("POST", "/api/system/shutdown"), [](const http::Request&) { return shut_down(); });
}

}  // namespace kinevox::desktop
