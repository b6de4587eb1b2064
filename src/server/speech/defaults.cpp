#include "server/speech/defaults.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/stopwatch.h"
#include "server/speech/names.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

std::optional<std::string> configured_model(const ServerSettings& settings) {
  return settings.models.only ? settings.models.only : settings.models.default_speech;
}

bool warms_up(const ServerSettings& settings) {
  const bool has_default = configured_model(settings) || settings.speech.voice;
  return !settings.speech.lazy_load && settings.speech.startup_warmup.value_or(has_default);
}

void warm_up(const Services& services, const std::stop_token& stop) {
  const Stopwatch clock;
  std::string model;
  std::string_view outcome = "succeeded";
  try {
    model = default_model(services);
    if (services.runtime.models().describe_speech(model).state == ListedModel::State::ready) {
      services.speech.warm_up(model, services.settings.preference, {.id = "warm-up", .stop = stop});
    } else {
      outcome = to_string(ErrorCode::model_not_found);
    }
  } catch (const std::exception& exception) {
    outcome = to_string(as_error(exception).code());
  }
  log_event("warm_up", {{"model", model}, {"outcome", outcome}, {"seconds", clock.seconds()}});
}

}  // namespace

std::string default_model(const Services& services) {
  return services.speech.choose({.text = "Hello.", .voice = services.settings.speech.voice});
}

std::jthread start_warm_up(const Services& services) {
  try {
    if (services.settings.speech.voice || services.settings.models.default_speech) default_model(services);
  } catch (const Error& error) {
    const char* setting = error.details().field == "voice" ? "speech_voice" : "speech_model";
    if (error.code() != ErrorCode::model_not_found) throw blame(setting, error);  // A model can yet be pulled.
  }
  if (!warms_up(services.settings)) return {};
  return std::jthread([&services](const std::stop_token& stop) { warm_up(services, stop); });
}

nlohmann::ordered_json health_fields(const Services& services) {
  const Models& models = services.runtime.models();
  const std::optional<std::string> configured = configured_model(services.settings);
  const std::string name = configured ? models.id_of(*configured) : kDefaultModel;
  const ListedModel* served = models.find_served(name);
  const CatalogEntry* entry = served == nullptr ? find_in_catalog(name) : nullptr;
  nlohmann::ordered_json family;
  if (served != nullptr || entry != nullptr)
    family = family_name((served != nullptr ? served->kind : entry->kind).variant);
  const bool loaded = std::ranges::any_of(services.runtime.workers().status(), [&](const WorkerStatus& worker) {
    return worker.state == WorkerState::warm && (!configured || worker.model == name);
  });
  return {{"active_model", name},
          {"model", name},
          {"family", family},
          {"adapter", "kinevox"},
          {"available", true},
          {"default_voice", services.settings.speech.voice.value_or(kDefaultVoice)},
          {"lazy_load", !warms_up(services.settings)},
          {"model_loaded", loaded},
          {"loaded", loaded}};
}

std::string_view health_properties() {
  return R"(
    "active_model": {"type": "string", "description": "The speech model that the server was given, or else tts-1."},
    "model": {"type": "string", "description": "The same."},
    "family": {"type": ["string", "null"]},
    "adapter": {"const": "kinevox"},
    "available": {"const": true},
    "default_voice": {"type": "string"},
    "lazy_load": {"type": "boolean"},
    "model_loaded": {"type": "boolean", "description": "Whether that model is warm, or with none given, any."},
    "loaded": {"type": "boolean", "description": "The same."})";
}

}  // namespace kinevox::speech
