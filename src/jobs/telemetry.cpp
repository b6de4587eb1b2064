#include "jobs/telemetry.h"

#include <algorithm>

#include "base/log.h"
#include "jobs/run_recorder.h"
#include "request/cloud.h"

namespace kinevox {
namespace {

constexpr std::string_view kWaiting = "waiting_for_local_accelerator";

Profile starting(const RunLabel& label) {
  return {.id = label.id,
          .kind = label.kind,
          .identity = {.kinevox_version = KINEVOX_VERSION,
                       .model = label.model,
                       .quantization = label.quantize ? to_string(*label.quantize) : ""},
          .phase = "starting"};
}

void note(const Route& route, Profile& profile) {
  profile.identity.engine = route.engine;
  profile.identity.engine_version = route.version;
  profile.identity.device = route.engine == kCloud ? kCloud : to_string(route.device);
  profile.identity.route_reason = route.reason;
}

void note(const LeaseWait& wait, Profile& profile) {
  profile.phase = kWaiting;
  profile.lease_waited_seconds = wait.seconds;
  if (wait.owner) profile.lease_waited_for = wait.owner->product;
}

void note(const std::string& model_loading, Profile& profile) {
  profile.phase = "loading";
  profile.identity.model = model_loading;
}

void note(const WorkerMemory& worker, Profile& profile) {
  if (profile.phase == kWaiting) profile.phase = "starting";  // A warm worker does not load.
  RunMemory& memory = profile.memory;
  memory.engine_active = worker.active_bytes;
  memory.engine_cache = worker.cache_bytes;
  memory.engine_peak = std::max({memory.engine_peak.value_or(0), worker.peak_bytes, worker.active_bytes});
  if (worker.driver_bytes > 0) memory.driver = worker.driver_bytes;
  if (worker.recommended_bytes > 0) memory.recommended = worker.recommended_bytes;
  if (worker.footprint_bytes > 0) {
    memory.footprint = worker.footprint_bytes;
    memory.footprint_peak = std::max(memory.footprint_peak.value_or(0), worker.footprint_bytes);
  }
  // A worker may come and go between two samples.
  memory.process_tree_peak = std::max(memory.process_tree_peak.value_or(0), worker.resident_bytes);
}

}  // namespace

Telemetry::Telemetry(std::filesystem::path folder, int profiles_kept)
    : recorder_(std::make_unique<RunRecorder>(std::move(folder), profiles_kept)) {}

Telemetry::~Telemetry() = default;

ObservedRun::ObservedRun(Telemetry& telemetry, const RunLabel& label)
    : recorder_(*telemetry.recorder_), key_(recorder_.begin(starting(label))) {
  log_event("run_started", {{"job", label.id}, {"kind", label.kind}, {"model", label.model}});
}

ObservedRun::~ObservedRun() {
  const Profile run = recorder_.end(key_);
  log_event("run_ended", {{"job", run.id},
                          {"kind", run.kind},
                          {"status", to_string(run.status)},
                          {"error", run.error ? to_string(*run.error) : ""},
                          {"device", run.identity.device},
                          {"seconds", run.updated_at - run.started_at}});
}

RunEvents ObservedRun::events(const RunEvents& next) {
  const auto before = [&](const auto& listener) {
    return [&recorder = recorder_, key = key_, listener](const auto& news) {
      recorder.update(key, [&](Profile& profile) { note(news, profile); });
      listener(news);
    };
  };
  RunEvents both = next;
  both.routed = before(next.routed);
  both.waiting = before(next.waiting);
  both.loading = before(next.loading);
  both.memory = before(next.memory);
  return both;
}

void ObservedRun::phase(std::string_view name) {
  recorder_.update(key_, [&](Profile& profile) { profile.phase = name; });
}

void ObservedRun::succeed(const std::optional<std::string>& quantization) {
  recorder_.update(key_, [&](Profile& profile) {
    profile.status = RunStatus::succeeded;
    if (quantization) profile.identity.quantization = *quantization;
  });
}

void ObservedRun::fail(const std::exception& exception) {
  const ErrorCode code = as_error(exception).code();
  recorder_.update(key_, [&](Profile& profile) {
    profile.status = code == ErrorCode::cancelled ? RunStatus::cancelled : RunStatus::failed;
    if (profile.status == RunStatus::failed) profile.error = code;
  });
}

}  // namespace kinevox
