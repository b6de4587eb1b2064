#include "jobs/speech_seat.h"

#include <utility>

#include "base/stopwatch.h"

namespace kinevox {
namespace {

constexpr double kPatienceSeconds = 1;

}  // namespace

SpeechSeat::SpeechSeat(Runtime& runtime, const SpeechRequest& request, const ListedModel& model,
                       const SpeechModel& files, Route route, const Run& run)
    : SpeechSeat(runtime, request, model, std::move(route), run,
                 {files.name, [&](const WorkerPool::Loan& worker, Device device, const OrderControl& control) {
                    worker->load({files, device, request.quantize}, control);
                  }}) {}

SpeechSeat::SpeechSeat(Runtime& runtime, const SpeechRequest& request, const ListedModel& model, Route route,
                       const Run& run, const Loading& loading)
    : runtime_(runtime), request_(request), model_(model), run_(run), route_(std::move(route)) {
  if (runtime_.is_one_of_several(route_)) reroute();
  while (!take_lease() || !take_worker(loading)) {
    worker_.reset();
    hold_ = {};
  }
}

void SpeechSeat::reroute(std::string kept_off_gpu) {
  route_ = runtime_.route(request_, model_, std::move(kept_off_gpu), &booking_, /*joins=*/!run_.queued);
}

// Both steps give false when they have changed the route.
bool SpeechSeat::take_lease() {
  run_.events.routed(route_);
  const bool impatient =
      !request_.device && !is_cpu(route_.device) && !runtime_.is_single_job() && !runtime_.is_leased(kHost);
  std::stop_source give_up;
  const std::stop_callback cancel(run_.stop, [&] { give_up.request_stop(); });
  const auto waiting = [&](const LeaseWait& wait) {
    run_.events.waiting(wait);
    if (impatient && wait.seconds > kPatienceSeconds) give_up.request_stop();
  };
  try {
    hold_ = runtime_.lease(route_, {.workload = "speech", .joins = !route_.must_queue},
                           {.id = run_.id, .stop = give_up.get_token(), .events = {.waiting = waiting}});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::cancelled || run_.stop.stop_requested()) throw;
    reroute("another job holds the GPU");
    return false;
  }
  if (is_cpu(route_.device) || route_.must_queue) return true;

  // Another job may have taken the GPU's memory meanwhile.
  const Route before = route_;
  reroute();
  return route_.device == before.device && route_.engine == before.engine && !route_.must_queue;
}

bool SpeechSeat::take_worker(const Loading& loading) {
  const Device device = route_.device;
  worker_.emplace(runtime_.workers().borrow({model_.name, device, request_.quantize, route_.engine},
                                            Runtime::speech_bytes(request_, model_, device),
                                            runtime_.total_bytes(route_), run_.stop,
                                            /*companion=*/model_.kind.variant == ModelKind::Variant::whisper));
  if (worker_->is_warm()) return true;
  run_.events.loading(loading.name);
  if (is_cpu(device) || request_.device) return true;

  const Stopwatch clock;
  try {
    loading.load(*worker_, device, {.stop = run_.stop, .may_kill = false, .memory = run_.events.memory});
  } catch (const Error& error) {
    // Other programs may use the GPU without the lease. Those who share the warm-up learn of it as a lost worker.
    const bool lost = dynamic_cast<const WorkerLost*>(&error) != nullptr;
    if (!lost && error.code() != ErrorCode::out_of_memory) throw;
    worker_->retire();
    runtime_.avoid_gpu(model_.name);
    reroute();
    return false;
  }
  worker_->mark_warm();
  load_seconds_ = clock.seconds();
  return true;
}

}  // namespace kinevox
