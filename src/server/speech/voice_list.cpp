#include "server/speech/voice_list.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "jobs/voices/store.h"
#include "server/speech/names.h"
#include "server/wire.h"

namespace kinevox::speech {

using Variant = ModelKind::Variant;

std::vector<std::string> presets_in(const Models& models, const ListedModel& model) {
  try {
    return models.hub().presets(models.find_served(model.name) != nullptr ? model.path.string() : model.name);
  } catch (const Error&) {
    return {};  // One damaged model must not hide the voices of the rest.
  }
}

std::vector<ListedModel> usable_models(const Services& services) {
  std::vector<ListedModel> models = services.runtime.models().list_speech();
  std::erase_if(models, [](const ListedModel& model) {
    const Variant variant = model.kind.variant;
    return variant >= Variant::codec || (variant != Variant::piper && model.state != ListedModel::State::ready);
  });
  return models;
}

std::vector<ListedVoice> list_voices(const Services& services) {
  std::vector<ListedVoice> voices = {{kDefaultVoice, "default", kDefaultModel}};
  const std::vector<ListedModel> models = usable_models(services);
  const auto cloner = std::ranges::find(models, Variant::base, [](const ListedModel& m) { return m.kind.variant; });
  // With no such model they are still listed, and a request for one is told what to pull.
  for (const SavedVoice& voice : list_saved_voices().voices) {
    voices.push_back({voice.name, "saved", cloner != models.end() ? cloner->name : kDefaultModel, voice.created_at});
  }
  for (const ListedModel& model : models) {
    const std::string category(model.kind.variant == Variant::vibevoice ? "vibe_voice"
                                                                        : family_name(model.kind.variant));
    const bool is_a_voice = model.kind.variant == Variant::piper;
    for (const std::string& id : is_a_voice ? std::vector{model.name} : presets_in(services.runtime.models(), model)) {
      if (std::ranges::count(voices, id, &ListedVoice::id) == 0) voices.push_back({id, category, model.name});
    }
  }
  return voices;
}

nlohmann::ordered_json to_json(const ListedVoice& voice) {
  return {{"id", voice.id},           {"name", voice.id},           {"object", "voice"},
          {"created", voice.created}, {"category", voice.category}, {"model", voice.model}};
}

}  // namespace kinevox::speech
