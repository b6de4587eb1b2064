#include "jobs/render_seat.h"

#include <utility>

#include "request/device_traits.h"

namespace kinevox {

// Only an exit surely gives memory back. A kept MLX process holds on to much of it and makes the next clip slower, and
// the next holder of a lease on unified memory needs that memory.
bool stays_warm(const Runtime& runtime, const Route& route) {
  if (runtime.is_single_job() || route.engine == kMlx) return false;
  if (is_cpu(route.device)) return !runtime.is_leased(kHost);
  return !traits_of(route.device).unified_memory;
}

// A job that will wait for its device is planned for all of it, since what is in use now will have been let go. Nor may
// it open a GPU that another program holds.
std::optional<std::int64_t> capacity_for(Runtime& runtime, const Route& route) {
  if (runtime.is_single_job() && !runtime.is_leased(route.device)) return std::nullopt;
  return runtime.total_bytes(route) - traits_of(route.device).context_bytes;
}

void announce(const Route& route, const VideoEvents& events, const Run& run) {
  run.events.routed(route);
  if (route.fallback) events.warning(route.reason);
  if (!route.quality_warning.empty()) events.warning(route.quality_warning);
}

RenderSeat::RenderSeat(Runtime& runtime, const Route& route, const Claim& claim, const Run& run) : run_(run) {
  const std::int64_t bytes = claim.peak_bytes + traits_of(route.device).context_bytes;
  WorkerPool& workers = runtime.workers();
  {
    const std::shared_ptr<void> promise = workers.promise(route.device, bytes);  // So that no speech model moves in.
    hold_ = runtime.lease(route, {.workload = claim.workload, .joins = false}, run);
    const WorkerRole role{.model = listed_name(claim.model), .device = route.device, .engine = route.engine};
    worker_.emplace(workers.borrow(role, bytes, runtime.total_bytes(route), run.stop));
  }
  on_cancel_.emplace(run.stop, [this] { worker_->retire(); });  // Whoever cancels wants the memory back.
  if (!stays_warm(runtime, route)) worker_->retire();
  if (!worker_->is_warm()) run.events.loading(claim.model);
}

VideoEvents RenderSeat::relaying(VideoEvents events) const {
  events.progress = [this, next = std::move(events.progress)](const VideoProgress& now) {
    if (now.phase >= VideoPhase::first_stage) worker_->mark_warm();
    next(now);
  };
  return events;
}

}  // namespace kinevox
