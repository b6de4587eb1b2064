#include "jobs/speech_service.h"

#include <unistd.h>

#include "base/stopwatch.h"
#include "jobs/fit.h"
#include "jobs/speech_choice.h"

namespace kinevox {
namespace {

using Variant = ModelKind::Variant;

// Those of every Qwen3-TTS model in the catalog.
const std::vector<std::string> kPublishedLanguages = {"chinese",  "english", "french",     "german",  "italian",
                                                      "japanese", "korean",  "portuguese", "russian", "spanish"};

SpeechChoice accept(const Models& models, SpeechRequest request, bool text_follows = false) {
  if (text_follows && request.text.empty()) request.text = "Hello.";
  validate(request);
  if (request.ref_audio && ::access(request.ref_audio->c_str(), R_OK) != 0) {
    throw blame("ref_audio", io_error("read", request.ref_audio->string()));
  }
  return choose_speech(models, request);
}

SpeechModel::Family family_of(Variant variant) {
  using enum SpeechModel::Family;
  return variant == Variant::piper ? piper : variant == Variant::vibevoice ? vibevoice : qwen3_tts;
}

// A model on disk knows its own voices and languages. Of one that is not, only the catalog can say.
void check_before_download(Runtime& runtime, const SpeechRequest& request, const ListedModel& model) {
  const Variant variant = model.kind.variant;
  if (model.state == ListedModel::State::ready || variant == Variant::piper) return;
  check_preset(request, runtime.models().hub().presets(model.name), model.name);
  const bool knows_languages = find_in_catalog(model.name) != nullptr && variant != Variant::vibevoice;
  runtime.workers().clerk()->check(
      {.request = request, .languages = knows_languages ? kPublishedLanguages : std::vector<std::string>()});
}

void check_with_model(Runtime& runtime, const SpeechRequest& request, const SpeechModel& files,
                      const std::stop_token& stop) {
  runtime.workers().clerk()->check({.request = request, .model = files}, {.stop = stop, .may_kill = false});
}

// A request's place on a device: its share of the lease, and a worker that has its model or soon will.
class Seat {
 public:
  Seat(Runtime& runtime, const SpeechRequest& request, const ListedModel& model, const Route& route, LeaseHold hold)
      : hold_(std::move(hold)),
        worker_(runtime.workers().borrow({model.name, route.device, request.quantize},
                                         Runtime::speech_bytes(request, model, route.device),
                                         runtime.total_bytes(route.device))) {}

  const WorkerPool::Loan& worker() const { return worker_; }

 private:
  LeaseHold hold_;  // First, so that a worker which ends with the request is gone before the lease is let go.
  WorkerPool::Loan worker_;
};

// Waits for the lease. Another job may take the GPU's memory meanwhile, and then the route changes.
LeaseHold wait_for_device(Runtime& runtime, const SpeechRequest& request, const ListedModel& model, Route& route,
                          const Run& run) {
  while (true) {
    run.events.routed(route);
    LeaseHold hold = runtime.lease(route, {.workload = "speech", .joins = !route.must_queue}, run);
    if (route.device == kHost || route.must_queue) return hold;
    const Route now = runtime.route(request, model);
    if (now.device == route.device && !now.must_queue) return hold;
    route = now;
  }
}

// False if the GPU has too little memory, which other programs may be using.
bool try_to_load(const WorkerPool::Loan& worker, const LoadOrder& order, const OrderControl& control) {
  try {
    worker->load(order, control);
    return true;
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return false;
  }
}

}  // namespace

std::string SpeechService::choose(const SpeechRequest& request) const {
  return accept(runtime_.models(), request).model.name;
}

SpeechOutline SpeechService::outline(const SpeechRequest& request, const std::stop_token& stop) const {
  const auto [model, note] = accept(runtime_.models(), request);
  const Route route = runtime_.route(request, model);
  check_with_model(runtime_, request, runtime_.models().speech(model.name), stop);
  return {model.name, note, route};
}

SpeechResult SpeechService::speak(const SpeechRequest& request, const SpeechOutput& output, const SpeechEvents& events,
                                  const Run& run, TextFeed* feed) const {
  const auto [model, note] = accept(runtime_.models(), request, /*text_follows=*/feed != nullptr);
  Route route = runtime_.route(request, model);
  check_before_download(runtime_, request, model);
  if (!note.empty()) run.events.notice(note);
  SpeakOrder order{.request = request, .model = runtime_.models().speech(model.name), .output_name = output.name};

  // A bad request must not wait for a lease, or evict a model, to be refused.
  const bool costly = model.kind.variant != Variant::piper && !runtime_.is_single_job();
  if (!runtime_.workers().is_warm(model.name) && (costly || runtime_.is_leased(route.device))) {
    check_with_model(runtime_, request, order.model, run.stop);
  }

  const OrderControl control{.stop = run.stop, .may_kill = output.may_kill, .memory = run.events.memory};
  while (true) {
    LeaseHold hold = wait_for_device(runtime_, request, model, route, run);
    const Seat seat(runtime_, request, model, route, std::move(hold));
    const WorkerPool::Loan& worker = seat.worker();
    const Stopwatch loading;
    if (!worker.is_warm()) {
      run.events.loading(order.model.name);
      if (route.device != kHost && !request.device &&
          !try_to_load(worker, {order.model, route.device, request.quantize}, control)) {
        route = fall_back_to_host(route);
        continue;
      }
    }
    const double load_seconds = loading.seconds();
    if (route.fallback) events.warning(route.reason);

    SpeechEvents relayed = events;
    relayed.started = [&](const SpeechStart& start) {
      worker.mark_warm();
      events.started(start);
    };
    order.request.device = route.device;
    SpeechResult result = worker->speak(order, output.descriptor, relayed, control, feed);
    result.timings.load += load_seconds;
    return result;
  }
}

void SpeechService::warm_up(const std::string& name, std::optional<Device> device, const Run& run) const {
  const SpeechRequest request{.model = name, .device = device};
  const ListedModel model = runtime_.models().describe_speech(name);
  const SpeechModel files = runtime_.models().speech(model.name);
  Route route = runtime_.route(request, model);
  LeaseHold hold = wait_for_device(runtime_, request, model, route, run);
  const Seat seat(runtime_, request, model, route, std::move(hold));
  seat.worker()->load({files, route.device}, {.stop = run.stop, .may_kill = false, .memory = run.events.memory});
  seat.worker().mark_warm();
}

SpeechPreview SpeechService::preview(const SpeechRequest& request) const {
  const ListedModel model = accept(runtime_.models(), request).model;
  PreviewOrder order{.request = request, .model = {.family = family_of(model.kind.variant)}};
  if (model.state == ListedModel::State::ready) order.model = runtime_.models().speech(model.name);
  return runtime_.workers().clerk()->preview(order);
}

}  // namespace kinevox
