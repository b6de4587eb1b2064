#include "jobs/video_service.h"

#include <unistd.h>

#include "request/checks.h"
#include "request/device_traits.h"

namespace kinevox {
namespace {

void check(const VideoRequest& request) {
  validate(request);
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

// Only an exit surely gives memory back. A kept MLX process holds on to much of it and makes the next clip slower, and
// the next holder of a lease on unified memory needs that memory.
bool stays_warm(const Runtime& runtime, const Route& route) {
  if (runtime.is_single_job() || route.engine == kMlx) return false;
  return !(traits_of(route.device).unified_memory && runtime.is_leased(route.device));
}

// A job that will wait for its device is planned for all of it, since what is in use now will have been let go. Nor may
// it open a GPU that another program holds.
PlannedVideo plan(Runtime& runtime, const Route& route, PlanVideoOrder order, const std::stop_token& stop) {
  order.request.device = route.device;
  if (!runtime.is_single_job() || runtime.is_leased(route.device)) {
    order.capacity = runtime.total_bytes(route) - traits_of(route.device).context_bytes;
  }
  return runtime.workers().clerk(route.engine)->plan(order, {.stop = stop, .may_kill = false});
}

}  // namespace

VideoOutline VideoService::outline(const VideoRequest& request, const std::stop_token& stop) const {
  check(request);
  const Models& models = runtime_.models();
  const VideoModel model = models.find_video(model_name(request, models), /*text_encoder=*/!request.embeddings);
  const Route route = runtime_.route(request, model);
  const PlanVideoOrder order{.request = request, .model = model, .keep_warm = stays_warm(runtime_, route)};
  return {.model = model.name,
          .on_disk = !model.transformer.empty(),
          .quantization = model.quantization,
          .planned = plan(runtime_, route, order, stop),
          .route = route};
}

VideoResult VideoService::make(const VideoRequest& request, int output, const std::string& output_name,
                               const VideoJobEvents& events, const Run& run) const {
  const VideoOutline outlined = outline(request, run.stop);
  const Route& route = outlined.route;
  const Device device = route.device;
  run.events.routed(route);
  if (route.fallback) events.video.warning(route.reason);
  if (!route.quality_warning.empty()) events.video.warning(route.quality_warning);
  events.planned(outlined);

  const Models& models = runtime_.models();
  VideoOrder order{request, models.video(model_name(request, models), /*text_encoder=*/!request.embeddings),
                   output_name, stays_warm(runtime_, route)};
  order.request.device = device;
  const std::int64_t bytes = outlined.planned.plan.peak_bytes + traits_of(device).context_bytes;
  WorkerPool& workers = runtime_.workers();
  std::shared_ptr<void> promise = workers.promise(device, bytes);  // So that no speech model moves in meanwhile.
  const LeaseHold hold =
      runtime_.lease(route, {.workload = request.images.empty() ? "fast_t2v" : "fast_i2v", .joins = false}, run);
  const WorkerPool::Loan worker =
      workers.borrow({.model = listed_name(outlined.model), .device = device, .engine = route.engine}, bytes,
                     runtime_.total_bytes(route), run.stop);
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
