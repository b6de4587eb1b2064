#include "jobs/runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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
      hardware_(settings.hardware),
      leases_(settings.lease_file),
      workers_(settings.worker_folder, settings.timeouts, single_job_ ? 0 : settings.idle_seconds) {}

Route Runtime::route(const SpeechRequest& request, const ListedModel& model, std::string kept_off_gpu) {
  {
    const std::scoped_lock lock(mutex_);
    const auto failed = failed_on_gpu_.find(model.name);
    if (failed != failed_on_gpu_.end() && failed->second.seconds() <= kRetryGpuSeconds) {
      kept_off_gpu = "the model did not load on the GPU, which may have enough free memory for 8 bits";
    }
  }
  return route({.task = task_of(model.kind),
                .model = model.name,
                .on_disk = model.state == ListedModel::State::ready,
                .engine = request.engine,
                .device = request.device,
                .gpu_bytes = speech_bytes(request, model, hardware_.usual_gpu()),
                .kept_off_gpu = std::move(kept_off_gpu)},
               request.quantize);
}

void Runtime::avoid_gpu(const std::string& model) {
  const std::scoped_lock lock(mutex_);
  failed_on_gpu_[model] = {};
}

Route Runtime::route(const VideoRequest& request, const VideoModel& model) {
  return route({.task = request.embeddings       ? Task::prepared_embeddings
                        : request.images.empty() ? Task::text_to_video
                                                 : Task::image_to_video,
                .model = model.name,
                .on_disk = !model.transformer.empty(),
                .engine = request.engine,
                .device = request.device,
                .quantization = model.quantization,
                .allow_low_memory = request.allow_low_memory});
}

std::int64_t Runtime::speech_bytes(const SpeechRequest& request, const ListedModel& model, Device device) {
  return speech_memory_bytes(model.kind, std::max(model.disk_bytes, model.download_bytes), device, request.quantize);
}

Route Runtime::route(const Workload& workload, std::optional<Quantization> quantize) {
  return choose_route(workload, hardware_, [&](const std::string& name, bool with_gpus) {
    const std::filesystem::path program = workers_.program(name);
    if (std::error_code absent; name == workload.engine && !std::filesystem::exists(program, absent)) {
      throw Error({.code = ErrorCode::unavailable,
                   .field = "engine",
                   .cause = fmt::format("The engine {} is not installed: there is no {}.", name, program.string()),
                   .remedy = "Use auto, or build or install Kinevox again."});
    }
    InstalledEngine engine = idle_engine(survey(name, with_gpus));
    for (GpuRoom& gpu : engine.gpus) {
      gpu.room_bytes = std::max<std::int64_t>(gpu.total_bytes - workers_.held_bytes(gpu.device), 0);
      gpu.has_model = workers_.has({workload.model, gpu.device, quantize, name});
    }
    return engine;
  });
}

LeaseHold Runtime::lease(const Route& route, LeaseClaim claim, const Run& run) {
  claim.job_id = run.id;
  claim.reason = route.reason;
  return leases_.acquire(route.device, route.device == kHost ? "" : gpu(route).uuid, claim, run.stop,
                         run.events.waiting);
}

std::int64_t Runtime::total_bytes(const Route& route) {
  return route.device == kHost ? hardware_.memory_bytes : gpu(route).total_bytes;
}

WorkerSurvey Runtime::survey(const std::string& engine, bool whole) {
  std::unique_lock lock(mutex_);
  Surveys& surveys = surveys_[engine];
  std::optional<WorkerSurvey>& kept = whole ? surveys.whole : surveys.engine_only;
  // A driver may still be starting when a server does.
  if (whole && kept && has_idle_driver(*kept) && surveys.age.seconds() > kRetryGpuSeconds) kept.reset();
  if (surveys.whole) return *surveys.whole;
  if (kept) return *kept;
  lock.unlock();

  const WorkerPool::Loan clerk = workers_.clerk(engine);
  WorkerSurvey found = clerk->survey({.engine_only = !whole});
  if (has_idle_driver(found) && !single_job_) clerk.retire();  // A process looks only once.
  const std::scoped_lock again(mutex_);
  kept = found;
  surveys.age = {};
  return found;
}

WorkerSurvey::Gpu Runtime::gpu(const Route& route) {
  const std::vector<WorkerSurvey::Gpu> gpus = survey(route.engine).gpus;
  return *std::ranges::find(gpus, route.device, &WorkerSurvey::Gpu::device);  // The router gives no other.
}

}  // namespace kinevox
