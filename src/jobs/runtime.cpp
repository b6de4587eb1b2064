#include "jobs/runtime.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"
#include "jobs/speech_memory.h"

namespace kinevox {
namespace {

constexpr double kRetryGpuSeconds = 60;

bool has_idle_driver(const WorkerSurvey& survey) { return survey.driver_found && survey.gpus.empty(); }

}  // namespace

Runtime::Runtime(Models models, const RuntimeSettings& settings)
    : models_(std::move(models)),
      single_job_(settings.single_job),
      every_device_leased_(settings.lease_file.has_value()),
      host_bytes_(measure_memory().total_bytes),
      leases_(settings.lease_file),
      workers_(settings.worker_program, settings.timeouts, single_job_ ? 0 : settings.idle_seconds) {}

Route Runtime::route(const SpeechRequest& request, const ListedModel& model) {
  const bool light = model.kind.variant == ModelKind::Variant::piper;
  Route found = route({.kind = light ? Workload::Kind::light_speech : Workload::Kind::speech,
                       .model = model.name,
                       .on_disk = model.state == ListedModel::State::ready,
                       .gpu_bytes = speech_bytes(request, model, {.kind = Device::Kind::cuda}),
                       .engine = request.engine,
                       .device = request.device},
                      request.quantize);
  if (request.device || found.device == kHost) return found;
  const std::scoped_lock lock(mutex_);
  const auto failed = failed_on_gpu_.find(model.name);
  if (failed == failed_on_gpu_.end() || failed->second.seconds() > kRetryGpuSeconds) return found;
  return fall_back_to_host(found, "the model did not load on the GPU, which may have enough free memory for 8 bits");
}

void Runtime::avoid_gpu(const std::string& model) {
  const std::scoped_lock lock(mutex_);
  failed_on_gpu_[model] = {};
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

Route Runtime::route(Workload workload, std::optional<Quantization> quantize) {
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
    if (workers_.has({workload.model, gpu.device, quantize})) workload.loaded_on.push_back(gpu.device);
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
    const std::scoped_lock lock(mutex_);
    // A driver may still be starting when a server does.
    if (whole && kept && has_idle_driver(*kept) && survey_age_.seconds() > kRetryGpuSeconds) kept.reset();
    if (whole_survey_ || kept) return whole_survey_ ? *whole_survey_ : *kept;
  }
  const WorkerPool::Loan clerk = workers_.clerk();
  WorkerSurvey found = clerk->survey({.engine_only = !whole});
  if (has_idle_driver(found) && !single_job_) clerk.retire();  // A process looks only once.
  const std::scoped_lock lock(mutex_);
  kept = found;
  survey_age_ = {};
  return found;
}

WorkerSurvey::Gpu Runtime::gpu(Device device) {
  const std::vector<WorkerSurvey::Gpu> gpus = survey().gpus;
  return *std::ranges::find(gpus, device, &WorkerSurvey::Gpu::device);  // The router gives no other.
}

}  // namespace kinevox
