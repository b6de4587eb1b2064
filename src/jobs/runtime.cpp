#include "jobs/runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/platform.h"
#include "jobs/speech_memory.h"
#include "request/video_checks.h"

namespace kinevox {
namespace {

using Use = Bookings::Use;

constexpr double kRetryGpuSeconds = 60;

bool has_idle_driver(const WorkerSurvey& survey) { return survey.driver_found && survey.gpus.empty(); }

int threads_of_each(int cpu_devices) {
  if (cpu_devices == 1) return 0;
  const double cores = std::thread::hardware_concurrency();
  return std::max(1, static_cast<int>(std::min(cores, platform::cpu_quota().value_or(cores)) / cpu_devices));
}

}  // namespace

Runtime::Runtime(Models models, const RuntimeSettings& settings)
    : models_(std::move(models)),
      single_job_(settings.single_job),
      every_device_leased_(settings.lease_file.has_value()),
      cpu_devices_(settings.cpu_devices),
      hardware_(settings.hardware),
      leases_(settings.lease_file),
      workers_(settings.worker_folder, settings.timeouts, single_job_ ? 0 : settings.idle_seconds,
               threads_of_each(cpu_devices_)) {}

Route Runtime::route(const SpeechRequest& request, const ListedModel& model, std::string kept_off_gpu, Booking* booking,
                     bool joins) {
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
                .kept_off_gpu = std::move(kept_off_gpu),
                .joins = joins},
               Use::speech, booking, request.quantize);
}

void Runtime::avoid_gpu(const std::string& model) {
  const std::scoped_lock lock(mutex_);
  failed_on_gpu_[model] = {};
}

Route Runtime::route(const VideoRequest& request, const VideoModel& model, Booking* booking) {
  return route({.task = task_of(request, model),
                .model = model.name,
                .on_disk = !model.transformer.empty(),
                .engine = request.engine,
                .device = request.device,
                .quantization = request.quantize.value_or(model.quantization),
                .text_quantization = text_quantization_of(request, model),
                .allow_low_memory = request.allow_low_memory},
               Use::render, booking);
}

Route Runtime::route(const ImageRequest& request, const ImageModel& model, Booking* booking) {
  return route({.task = Task::image,
                .model = model.name,
                .on_disk = !model.folder.empty(),
                .engine = request.engine,
                .device = request.device},
               Use::render, booking);
}

std::int64_t Runtime::speech_bytes(const SpeechRequest& request, const ListedModel& model, Device device) {
  return speech_memory_bytes(model.kind, std::max(model.disk_bytes, model.download_bytes), device, request.quantize);
}

Route Runtime::route(const Workload& workload, Use use, Booking* booking, std::optional<Quantization> quantize) {
  const auto choose = [&](bool try_leases) {
    return choose_route(workload, hardware_, [&](const std::string& name, bool with_gpus) {
      InstalledEngine engine = find_engine(name, with_gpus, /*named=*/name == workload.engine);
      for (std::vector<GpuRoom>* rooms : {&engine.gpus, &engine.cpus}) {
        for (GpuRoom& room : *rooms) {
          note_use(room,
                   {use == Use::render ? listed_name(workload.model) : workload.model, room.device, quantize, name},
                   use);
          room.taken = try_leases && leases_.is_taken(room.device, uuid_of({.engine = name, .device = room.device}));
        }
      }
      return engine;
    });
  };
  if (booking != nullptr) booking->reset();
  Route route = choose(/*try_leases=*/false);  // It may wait for a survey, which must hold up no other request.
  if (booking == nullptr || !is_one_of_several(route)) return route;
  const std::scoped_lock lock(booking_);
  route = choose(/*try_leases=*/true);
  *booking = bookings_.add(route.device, use);
  return route;
}

InstalledEngine Runtime::find_engine(const std::string& name, bool with_gpus, bool named) {
  const std::filesystem::path program = workers_.program(name);
  if (std::error_code absent; named && !std::filesystem::exists(program, absent)) {
    throw Error({.code = ErrorCode::unavailable,
                 .field = "engine",
                 .cause = fmt::format("The engine {} is not installed: there is no {}.", name, program.string()),
                 .remedy = "Use auto, or build or install Kinevox again."});
  }
  InstalledEngine engine = idle_engine(survey(name, with_gpus));
  for (int part = 1; cpu_devices_ > 1 && part <= cpu_devices_; ++part) {
    engine.cpus.push_back({.device = {.index = part}});
  }
  return engine;
}

void Runtime::note_use(GpuRoom& room, const WorkerRole& role, Use use) {
  room.room_bytes = std::max<std::int64_t>(room.total_bytes - workers_.held_bytes(room.device), 0);
  room.has_model = workers_.has(role);
  room.has_other_model = std::ranges::any_of(workers_.status(), [&](const WorkerStatus& worker) {
    return worker.device == room.device && worker.model != role.model;
  });
  room.peers = bookings_.count(room.device, use);
  room.others = bookings_.count(room.device, use == Use::speech ? Use::render : Use::speech);
}

bool Runtime::is_one_of_several(const Route& route) {
  return is_cpu(route.device) ? cpu_devices_ > 1 : survey(route.engine).gpus.size() > 1;
}

std::optional<Device> Runtime::larger_gpu(const Route& route) {
  if (is_cpu(route.device)) return std::nullopt;
  const WorkerSurvey::Gpu largest = std::ranges::max(survey(route.engine).gpus, {}, &WorkerSurvey::Gpu::total_bytes);
  return largest.total_bytes > total_bytes(route) ? std::optional(largest.device) : std::nullopt;
}

int Runtime::device_count(std::optional<Device> preferred) {
  if (every_device_leased_) return 1;
  if (preferred) return is_cpu(*preferred) ? cpu_devices_ : 1;
  int count = cpu_devices_;
  const std::scoped_lock lock(mutex_);
  for (const auto& [engine, surveys] : surveys_) {
    if (surveys.whole) count = std::max(count, static_cast<int>(surveys.whole->gpus.size()));
  }
  return count;
}

LeaseHold Runtime::lease(const Route& route, LeaseClaim claim, const Run& run) {
  claim.job_id = run.id;
  claim.reason = route.reason;
  return leases_.acquire(route.device, uuid_of(route), claim, run.stop, run.events.waiting);
}

std::int64_t Runtime::total_bytes(const Route& route) {
  return is_cpu(route.device) ? hardware_.memory_bytes : gpu(route).total_bytes;
}

std::string Runtime::uuid_of(const Route& route) { return is_cpu(route.device) ? "" : gpu(route).uuid; }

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
