#include "jobs/video_service.h"

#include <unistd.h>

#include "base/memory.h"
#include "request/checks.h"

namespace kinevox {
namespace {

void check(const VideoRequest& request) {
  validate(request);
  check_engine(request.engine);
  for (const ConditioningImage& image : request.images) {
    const std::string file = image.path.string();
    if (::access(file.c_str(), R_OK) != 0) {
      Error::Details details = blame("image", io_error("read", file)).details();
      if (file.find('@') != std::string::npos)
        details.remedy += " A frame and a strength look like photo.jpg@last:0.8.";
      throw Error(details);
    }
    // It is read once for the plan and once for the clip.
    if (!std::filesystem::is_regular_file(file))
      throw refusal("image", file + " is not a file.", "Name a picture's file.");
  }
}

std::string model_name(const VideoRequest& request, const Models& models) {
  return request.model ? *request.model : models.default_video();
}

std::int64_t overhead_bytes(Device device) { return device == kHost ? 0 : kCudaContextBytes; }

// The next holder of a lease on the host's memory needs that memory, and only an exit surely gives it back.
bool stays_warm(const Runtime& runtime, Device device) {
  return !runtime.is_single_job() && !(device == kHost && runtime.is_leased(device));
}

// A job that will wait for its device is planned for all of it, since what is in use now will have been let go. Nor may
// it open a GPU that another program holds.
PlannedVideo plan(Runtime& runtime, PlanVideoOrder order, const std::stop_token& stop) {
  const Device device = order.request.device.value();
  if (!runtime.is_single_job() || runtime.is_leased(device)) {
    order.capacity = runtime.total_bytes(device) - overhead_bytes(device);
  }
  return runtime.workers().clerk()->plan(order, {.stop = stop, .may_kill = false});
}

}  // namespace

VideoOutline VideoService::outline(const VideoRequest& request, const std::stop_token& stop) const {
  check(request);
  const Models& models = runtime_.models();
  const VideoModel model = models.find_video(model_name(request, models), /*text_encoder=*/!request.embeddings);
  const bool on_disk = !model.transformer.empty();
  const Route route = runtime_.route(request, model.name, on_disk);
  PlanVideoOrder order{.request = request, .model = model, .keep_warm = stays_warm(runtime_, route.device)};
  order.request.device = route.device;
  return {.model = model.name, .on_disk = on_disk, .planned = plan(runtime_, order, stop), .route = route};
}

VideoResult VideoService::make(const VideoRequest& request, int output, const std::string& output_name,
                               const VideoJobEvents& events, const Run& run) const {
  const VideoOutline outlined = outline(request, run.stop);
  const Device device = outlined.route.device;
  run.events.routed(outlined.route);
  if (outlined.route.fallback) events.video.warning(outlined.route.reason);
  events.planned(outlined);

  const Models& models = runtime_.models();
  VideoOrder order{request, models.video(model_name(request, models), /*text_encoder=*/!request.embeddings),
                   output_name, stays_warm(runtime_, device)};
  order.request.device = device;
  const std::int64_t bytes = outlined.planned.plan.peak_bytes + overhead_bytes(device);
  WorkerPool& workers = runtime_.workers();
  std::shared_ptr<void> promise = workers.promise(device, bytes);  // So that no speech model moves in meanwhile.
  const LeaseHold hold = runtime_.lease(
      outlined.route, {.workload = request.images.empty() ? "fast_t2v" : "fast_i2v", .joins = false}, run);
  const WorkerPool::Loan worker = workers.borrow({.model = listed_name(outlined.model), .device = device}, bytes,
                                                 runtime_.total_bytes(device), run.stop);
  promise.reset();
  // Whoever cancels a clip wants the memory back.
  const std::stop_callback on_cancel(run.stop, [&] { worker.retire(); });
  if (!order.keep_warm) worker.retire();
  if (!worker.is_warm()) run.events.loading(outlined.model);

  const auto progress = [&](const VideoProgress& now) {
    if (now.phase >= VideoPhase::first_stage) worker.mark_warm();
    events.video.progress(now);
  };
  return worker->make_video(order, output, {.progress = progress, .warning = events.video.warning},
                            {.stop = run.stop, .memory = run.events.memory});
}

}  // namespace kinevox
