#include "jobs/speech_choice.h"

#include <fmt/core.h>

#include "hub/wording.h"
#include "jobs/fit.h"
#include "request/checks.h"

namespace kinevox {
namespace {

using Variant = ModelKind::Variant;

void check_voice_is_a_name(const Models& models, const std::string& voice) {
  if (models.policy().trusted || models.find_served(voice) != nullptr) return;
  if (voice.find_first_of("/\\.") == std::string::npos) return;
  throw refusal("voice", fmt::format("'{}' is not the name of a voice, and a server takes no path.", printable(voice)),
                "Use a name from GET /v1/audio/voices.");
}

bool is_a_model_itself(const Models& models, const std::string& voice) {
  const ListedModel* served = models.find_served(voice);
  return served != nullptr ? served->kind.variant == Variant::piper : is_piper_voice(voice);
}

bool suits(const ListedModel& model, SpeechRequest request) {
  for (const Variant other : {Variant::custom_voice, Variant::vibevoice}) {
    if (request.voice && other != model.kind.variant && is_preset_of(other, *request.voice)) return false;
  }
  request.model = model.name;
  try {
    check_fit(request, model.kind, model.name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

SpeechChoice choose_unchecked(const Models& models, const SpeechRequest& request) {
  if (request.model) return {models.describe_speech(*request.model)};
  if (request.voice && is_a_model_itself(models, *request.voice)) return {models.describe_speech(*request.voice)};
  if (const auto& only = models.policy().only) return {models.describe_speech(*only)};
  if (const auto& preferred = models.policy().default_speech) {
    if (ListedModel model = models.describe_speech(*preferred); suits(model, request)) return {std::move(model)};
  }
  ModelChoice choice = choose_model(needs_of(request), models.list_speech());
  return {models.describe_speech(choice.name), std::move(choice.note)};
}

}  // namespace

SpeechModel::Family family_of(Variant variant) {
  using enum SpeechModel::Family;
  return variant == Variant::piper ? piper : variant == Variant::vibevoice ? vibevoice : qwen3_tts;
}

SpeechChoice choose_speech(const Models& models, const SpeechRequest& request) {
  if (request.voice) check_voice_is_a_name(models, *request.voice);
  SpeechChoice choice = choose_unchecked(models, request);
  check_fit(request, choice.model.kind, choice.model.name);
  return choice;
}

}  // namespace kinevox
