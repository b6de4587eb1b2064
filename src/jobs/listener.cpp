#include "jobs/listener.h"

#include <unistd.h>

#include "base/files.h"

namespace kinevox {
namespace {

ListedModel listing_of(const WhisperModel& model) {
  ListedModel listed{.name = model.name, .kind = {ModelKind::Variant::whisper}, .state = ListedModel::State::ready};
  for (const auto& entry : std::filesystem::directory_iterator(model.folder)) {
    std::error_code unreadable;
    const auto bytes = static_cast<std::int64_t>(entry.file_size(unreadable));
    if (!unreadable && entry.path().extension() == ".safetensors") listed.disk_bytes += bytes;
  }
  return listed;
}

std::string name_of(const Models& models, const ListenerChoice& choice) {
  return choice.model ? *choice.model : models.default_whisper();
}

}  // namespace

WhisperModel find_whisper(const Models& models, const ListenerChoice& choice) {
  return models.find_whisper(name_of(models, choice));
}

Listener::Listener(Runtime& runtime, const ListenerChoice& choice, const Run& run)
    : run_(run), placement_{.device = choice.device, .engine = choice.engine} {
  const std::string name = name_of(runtime.models(), choice);
  if (runtime.models().find_whisper(name).folder.empty()) {  // An engine or a device is refused before the download.
    runtime.route(placement_, {.name = name, .kind = {ModelKind::Variant::whisper}});
  }
  model_ = runtime.models().whisper(name);
  listed_ = listing_of(model_);
  Route route = runtime.route(placement_, listed_);
  if (route.must_queue) {
    placement_.device.reset();
    route = runtime.route(placement_, listed_);
  }
  const auto load = [this](const WorkerPool::Loan& worker, Device device, const OrderControl& control) {
    worker->load_whisper({model_, device}, control);
  };
  seat_.emplace(runtime, placement_, listed_, route, run, SpeechSeat::Loading{model_.name, load});
  if (seat_->route().fallback) run.events.notice(seat_->route().reason);
}

OrderControl Listener::control() const {
  return {.stop = run_.stop, .memory = run_.events.memory, .is_shared = [this] { return seat_->worker().is_shared(); }};
}

void Listener::load() const {
  seat_->worker()->load_whisper({model_, route().device}, control());
  seat_->worker().mark_warm();
}

Transcript Listener::transcribe(const TranscriptionRequest& request, const SpeechEvents& events) const {
  SpeechEvents relayed = events;
  relayed.progress = [&](const SpeechProgress& now) {
    seat_->worker().mark_warm();
    events.progress(now);
  };
  Transcript transcript = seat_->worker()->transcribe({request, {model_, route().device}}, relayed, control());
  transcript.load_seconds += seat_->load_seconds();
  return transcript;
}

Verdict Listener::verify(const SpokenPiece& piece) const {
  Verdict verdict = seat_->worker()->verify({piece, {model_, route().device}}, control());
  seat_->worker().mark_warm();
  return verdict;
}

Transcript transcribe(Runtime& runtime, const TranscriptionRequest& request, const SpeechEvents& events,
                      const Run& run) {
  validate(request);
  if (::access(request.audio.c_str(), R_OK) != 0) throw blame("file", io_error("read", request.audio.string()));
  return Listener(runtime, request.listener, run).transcribe(request, events);
}

}  // namespace kinevox
