#include "jobs/speech_service.h"

#include <unistd.h>

#include <algorithm>

#include "jobs/fit.h"
#include "jobs/worker.h"
#include "request/checks.h"

namespace kinevox {
namespace {

// Those of every Qwen3-TTS model in the catalog.
const std::vector<std::string> kPublishedLanguages = {"chinese",  "english", "french",     "german",  "italian",
                                                      "japanese", "korean",  "portuguese", "russian", "spanish"};

void check_readable(const std::filesystem::path& recording) {
  if (::access(recording.c_str(), R_OK) != 0) throw blame("ref_audio", io_error("read", recording.string()));
}

bool is_on_disk(const Hub& hub, const std::string& name) {
  if (std::error_code absent; std::filesystem::is_directory(name, absent)) return true;
  const CatalogEntry* entry = find_in_catalog(name);
  return std::ranges::any_of(hub.list(), [&](const ListedModel& model) {
    return model.state == ListedModel::State::ready && model.repository == (entry ? entry->repository : name);
  });
}

// A model on disk knows its own voices and languages. Of one that is not, only the catalog can say.
void check_before_download(const SpeechRequest& request, const Hub& hub, const std::string& name, Worker& worker) {
  check_preset(request, hub.presets(name), name);
  const bool published = find_in_catalog(name) != nullptr && hub.kind(name).variant != ModelKind::Variant::vibevoice;
  worker.check({.request = request, .languages = published ? kPublishedLanguages : std::vector<std::string>()});
}

}  // namespace

SpeechResult SpeechService::speak(const SpeechRequest& request, const SpeechOutput& output,
                                  const SpeechJobEvents& events) const {
  validate(request);
  check_engine(request.engine);
  if (request.ref_audio) check_readable(*request.ref_audio);
  Worker worker(worker_program_);  // Now, so that it loads its libraries while the model is found.

  const ModelChoice choice =
      request.model ? ModelChoice{.name = *request.model} : choose_model(needs_of(request), hub_.list());
  const ModelKind kind = hub_.kind(choice.name);
  check_fit(request, kind, choice.name);
  if (kind.variant != ModelKind::Variant::piper && !is_on_disk(hub_, choice.name)) {
    check_before_download(request, hub_, choice.name, worker);
  }
  if (!choice.note.empty()) events.notice(choice.note);
  const SpeechModel model = hub_.get(choice.name);

  events.loading(model.name);
  return worker.speak({.request = request, .model = model, .output_name = output.name}, output.descriptor,
                      events.speech);
}

}  // namespace kinevox
