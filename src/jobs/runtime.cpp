#include "jobs/runtime.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"
#include "jobs/speech_memory.h"

namespace kinevox {

Runtime::Runtime(Models models, const RuntimeSettings& settings)
    : models_(std::move(models)),
      single_job_(settings.single_job),
      every_device_leased_(settings.lease_file.has_value()),
      host_bytes_(measure_memory().total_bytes),
      leases_(settings.lease_file),
      workers_(settings.worker_program, settings.timeouts, single_job_ ? 0 : settings.idle_seconds) {}

Route Runtime::route(const SpeechRequest& request, const ListedModel& model) {
  const bool light = model.kind.variant == ModelKind::Variant::piper;
  return route({.kind = light ? Workload::Kind::light_speech : Workload::Kind::speech,
                .model = model.name,
                .on_disk = model.state == ListedModel::State::ready,
                .gpu_bytes = speech_bytes(request, model, {.kind = Device::Kind::cuda}),
                .engine = request.engine,
                .device = request.device});
}

Route Runtime::route(const VideoRequest& request, const std::string& model, bool on_disk) {
  return route({.kind = Workload::Kind::video,
                .model = model,
                .on_disk = on_disk,
                .engine = request.engine,
                .device = request.device});
}

std::int64_t Runtime::speech_bytes(const SpeechRequest& request, const ListedModel& model, Device device) {
  return speech_memory_bytes(model.kind, std::max(model.disk_bytes, model.download_bytes), device, request.quantize);
}

Route Runtime::route(Workload workload) {
  // Looking for GPUs loads CUDA, which would double the time to a Piper voice's first word.
  const bool on_host = workload.device ? workload.device == kHost : workload.kind == Workload::Kind::light_speech;
  const WorkerSurvey found = survey(/*whole=*/!on_host);
  InstalledEngine engine{.name = found.engine,
                         .version = found.version,
                         .driver_found = found.driver_found,
                         .gpu_obstacle = found.gpu_obstacle};
  for (const WorkerSurvey::Gpu& gpu : found.gpus) {
    const std::int64_t room = gpu.total_bytes - workers_.held_bytes(gpu.device);
    engine.gpus.push_back({gpu.device, gpu.name, gpu.total_bytes, std::max<std::int64_t>(room, 0)});
  }
  for (const WorkerStatus& worker : workers_.status()) {
    if (worker.model == workload.model) workload.loaded_on.push_back(worker.device);
  }
  return choose_route(workload, {&engine, 1});
}

LeaseHold Runtime::lease(const Route& route, LeaseClaim claim, const Run& run) {
  claim.job_id = run.id;
  claim.reason = route.reason;
  return leases_.acquire(route.device, route.device == kHost ? "" : gpu(route.device).uuid, claim, run.stop,
                         run.events.waiting);
}

std::int64_t Runtime::total_bytes(Device device) { return device == kHost ? host_bytes_ : gpu(device).total_bytes; }

WorkerSurvey Runtime::survey(bool whole) {
  std::optional<WorkerSurvey>& kept = whole ? whole_survey_ : engine_survey_;
  {
    const std::scoped_lock lock(survey_mutex_);
    if (whole_survey_ || kept) return whole_survey_ ? *whole_survey_ : *kept;
  }
  WorkerSurvey found = workers_.clerk()->survey({.engine_only = !whole});
  const std::scoped_lock lock(survey_mutex_);
  kept = found;
  return found;
}

WorkerSurvey::Gpu Runtime::gpu(Device device) {
  const std::vector<WorkerSurvey::Gpu> gpus = survey().gpus;
  return *std::ranges::find(gpus, device, &WorkerSurvey::Gpu::device);  // The router gives no other.
}

}  // namespace kinevox
