#include "jobs/voices/voiced_request.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/wording.h"
#include "jobs/voices/name.h"
#include "request/checks.h"

namespace kinevox {
namespace {

using Variant = ModelKind::Variant;

// Any other meaning of the name comes first, so a saved voice never changes what a request meant before.
bool may_be_saved(const Models& models, const std::string& voice) {
  const ListedModel* served = models.find_served(voice);
  return !is_reserved_voice_name(voice) && (served == nullptr || served->kind.variant != Variant::piper);
}

bool has_preset(const Models& models, const ListedModel& model, const std::string& voice) {
  const std::string name = models.find_served(model.name) != nullptr ? model.path.string() : model.name;
  return std::ranges::any_of(models.hub().presets(name),
                             [&](const std::string& preset) { return same_name(preset, voice); });
}

void refuse_conflicts(const SpeechRequest& request, const std::string& name) {
  const auto conflict = [&](const char* field, std::string_view reason) {
    return refusal(field, fmt::format("'{}' is a saved voice, {}.", name, reason), "Leave the option out.");
  };
  if (request.ref_audio) throw conflict("ref_audio", "and has its own recording");
  if (request.ref_text) throw conflict("ref_text", "and keeps the transcript that it was saved with");
  if (request.instruct) throw conflict("instruct", "and the models that clone follow no instruction");
}

}  // namespace

VoicedRequest::VoicedRequest(const Models& models, const SpeechRequest& given) : given_(given) {
  if (!given.voice || !may_be_saved(models, *given.voice)) return;
  std::optional<OpenVoice> saved = find_saved_voice(*given.voice);
  if (!saved) return;
  const SavedVoice& voice = saved->voice;
  if (const std::optional<std::string>& named = given.model ? given.model : models.policy().only) {
    const ListedModel model = models.describe_speech(*named);
    if (model.kind.variant != Variant::base) {
      if (has_preset(models, model, *given.voice)) return;
      throw refusal("voice", fmt::format("'{}' is a saved voice, and {} cannot clone one.", voice.name, model.name),
                    "Use a Base model, such as qwen3-tts-0.6b-base, or name no model.");
    }
  }
  refuse_conflicts(given, voice.name);

  SpeechRequest& cloning = cloning_.emplace(given);
  cloning.voice.reset();
  cloning.ref_audio = recording_.emplace(HeldFile::hold(std::move(saved->recording))).path();
  cloning.ref_text = voice.transcript;
  cloning.conditioning_cache = saved->conditioning;
  saved_ = std::move(saved);
}

std::optional<Error> VoicedRequest::reworded(const Error& error) const {
  Error::Details details = error.details();
  if (saved_) {
    const auto names = [&](const std::string& path) { return details.cause.find(path) != std::string::npos; };
    const bool names_file =
        (names(recording_.value().path()) || names("/dev/fd/")) && details.code != ErrorCode::bad_model;
    if (details.field != "ref_audio" && details.field != "ref_text" && !names_file) return std::nullopt;
    return refusal("voice", fmt::format("The recording of the saved voice '{}' cannot be read.", saved_->voice.name),
                   "Add or import the voice again.");
  }
  if (details.field != "voice" || !given_.voice || is_reserved_voice_name(*given_.voice)) return std::nullopt;
  const std::string hint = suggest_saved_voice(*given_.voice);
  if (hint.empty()) return std::nullopt;
  details.remedy.insert(0, hint);
  return Error(std::move(details));
}

}  // namespace kinevox
