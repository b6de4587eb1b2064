#include "jobs/speech_service.h"

#include <unistd.h>

#include "jobs/fit.h"
#include "jobs/speech_choice.h"
#include "jobs/speech_seat.h"
#include "jobs/voices/voiced_request.h"

namespace kinevox {
namespace {

using Variant = ModelKind::Variant;

// Those of every Qwen3-TTS model in the catalog.
const std::vector<std::string> kPublishedLanguages = {"chinese",  "english", "french",     "german",  "italian",
                                                      "japanese", "korean",  "portuguese", "russian", "spanish"};

SpeechChoice accept(const Models& models, const SpeechRequest& request, bool more_text = false) {
  more_text ? validate_options(request) : validate(request);
  if (request.ref_audio && ::access(request.ref_audio->c_str(), R_OK) != 0) {
    throw blame("ref_audio", io_error("read", request.ref_audio->string()));
  }
  return choose_speech(models, request);
}

// A model on disk knows its own voices and languages. Of one that is not, only the catalog can say.
void check_before_download(Runtime& runtime, const Route& route, const SpeechRequest& request,
                           const ListedModel& model) {
  const Variant variant = model.kind.variant;
  if (model.state == ListedModel::State::ready || variant == Variant::piper) return;
  check_preset(request, runtime.models().hub().presets(model.name), model.name);
  const bool knows_languages = find_in_catalog(model.name) != nullptr && variant != Variant::vibevoice;
  runtime.workers()
      .clerk(route.engine)
      ->check({.request = request, .languages = knows_languages ? kPublishedLanguages : std::vector<std::string>()});
}

void check_with_model(Runtime& runtime, const Route& route, const SpeechRequest& request, const SpeechModel& files,
                      const std::stop_token& stop) {
  runtime.workers().clerk(route.engine)->check({.request = request, .model = files}, {.stop = stop, .may_kill = false});
}

}  // namespace

std::string SpeechService::choose(const SpeechRequest& request) const {
  return VoicedRequest(runtime_.models(), request).run([&](const SpeechRequest& plain) {
    return accept(runtime_.models(), plain).model.name;
  });
}

SpeechOutline SpeechService::outline(const SpeechRequest& request, const std::stop_token& stop) const {
  return VoicedRequest(runtime_.models(), request).run([&](const SpeechRequest& plain) {
    const auto [model, note] = accept(runtime_.models(), plain);
    const Route route = runtime_.route(plain, model);
    check_before_download(runtime_, route, plain, model);
    if (model.state == ListedModel::State::ready || !runtime_.models().policy().trusted) {
      check_with_model(runtime_, route, plain, runtime_.models().speech(model.name, stop), stop);
    }
    return SpeechOutline{model.name, note, route};
  });
}

SpeechResult SpeechService::speak(const SpeechRequest& request, const SpeechOutput& output, const SpeechEvents& events,
                                  const Run& run, TextFeed* feed) const {
  const VoicedRequest voiced(runtime_.models(), request);
  const std::optional<std::string> saved = voiced.name();
  SpeechEvents named = events;
  named.started = [&](SpeechStart start) {
    if (saved) start.voice = saved;
    events.started(start);
  };
  SpeechResult result =
      voiced.run([&](const SpeechRequest& plain) { return speak_plain(plain, output, named, run, feed); });
  if (saved) result.voice = saved;
  return result;
}

SpeechResult SpeechService::speak_plain(const SpeechRequest& request, const SpeechOutput& output,
                                        const SpeechEvents& events, const Run& run, TextFeed* feed) const {
  const auto [model, note] = accept(runtime_.models(), request, /*more_text=*/feed != nullptr);
  const Route route = runtime_.route(request, model);
  check_before_download(runtime_, route, request, model);
  if (!note.empty()) run.events.notice(note);
  SpeakOrder order{
      .request = request, .model = runtime_.models().speech(model.name, run.stop), .output_name = output.name};

  // A bad request must not wait for a lease, or evict a model, to be refused.
  const bool costly = model.kind.variant != Variant::piper && !runtime_.is_single_job();
  if (!runtime_.workers().is_warm(model.name) && (costly || runtime_.is_leased(route.device))) {
    SpeechRequest checked = request;
    if (feed != nullptr) checked.text.clear();  // Its first fragment need have no words.
    check_with_model(runtime_, route, checked, order.model, run.stop);
  }

  const SpeechSeat seat(runtime_, request, model, order.model, route, run);
  const WorkerPool::Loan& worker = seat.worker();
  if (seat.route().fallback) events.warning(seat.route().reason);
  SpeechEvents relayed = events;
  relayed.started = [&](const SpeechStart& start) {
    worker.mark_warm();
    events.started(start);
  };
  order.request.device = seat.route().device;
  const OrderControl control{
      .stop = run.stop, .may_kill = output.may_kill, .memory = run.events.memory, .is_shared = [&] {
        return worker.is_shared();
      }};
  SpeechResult result = worker->speak(order, output.descriptor, relayed, control, feed);
  result.timings.load += seat.load_seconds();
  return result;
}

void SpeechService::warm_up(const std::string& name, const Preference& preference, const Run& run) const {
  const SpeechRequest request = preference.applied_to(SpeechRequest{.model = name});
  const ListedModel model = runtime_.models().describe_speech(name);
  const SpeechModel files = runtime_.models().speech(model.name, run.stop);
  const SpeechSeat seat(runtime_, request, model, files, runtime_.route(request, model), run);
  seat.worker()->load({files, seat.route().device}, {.stop = run.stop, .may_kill = false, .memory = run.events.memory});
  seat.worker().mark_warm();
}

SpeechPreview SpeechService::preview(const SpeechRequest& request, const std::stop_token& stop) const {
  return VoicedRequest(runtime_.models(), request).run([&](const SpeechRequest& plain) {
    const ListedModel model = accept(runtime_.models(), plain).model;
    PreviewOrder order{.request = plain, .model = {.family = family_of(model.kind.variant)}};
    if (model.state == ListedModel::State::ready) order.model = runtime_.models().speech(model.name, stop);
    return runtime_.workers().clerk(kTorch)->preview(order, {.stop = stop, .may_kill = false});
  });
}

}  // namespace kinevox
