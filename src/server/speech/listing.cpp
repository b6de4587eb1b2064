// The lists that clients fill their menus from. Each holds the keys of all of them, where those do not clash.
#include <algorithm>

#include "server/speech/defaults.h"
#include "server/speech/names.h"
#include "server/speech/routes.h"
#include "server/speech/voice_list.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

using http::kJson;
using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr const char* kVoice = R"({
  "id": {"type": "string"},
  "name": {"type": "string"},
  "object": {"const": "voice"},
  "created": {"type": "integer"},
  "category": {"type": "string", "examples": ["default", "piper", "qwen3_tts", "vibe_voice", "saved"]},
  "model": {"type": "string"}})";

constexpr const char* kVoiceList = R"({
  "object": {"const": "list"},
  "model": {"type": "string", "description": "The default."},
  "voices": {"type": "array", "items": {"$ref": "#/components/schemas/Voice"}},
  "data": {"type": "array", "items": {"$ref": "#/components/schemas/Voice"}, "description": "The same."}})";

constexpr const char* kModelList = R"({
  "models": {"type": "array", "items": {
    "type": "object", "required": ["id", "name"], "properties": {"id": {"type": "string"}, "name": {"type": "string"}}}}})";

constexpr const char* kAbilities = R"({
  "model": {"type": "string"},
  "family": {"type": "string"},
  "supports_stream": {"const": true},
  "supports_multispeaker": {"const": false},
  "supports_voice_list": {"type": "boolean"},
  "supports_reference_audio": {"type": "boolean"},
  "status": {"const": "available"}})";

constexpr const char* kConfig = R"({
  "voices": {"type": "array", "items": {"type": "string"}},
  "default_voice": {"type": "string"},
  "available_models": {"type": "array", "items": {"type": "string"}},
  "default_model": {"type": "string"},
  "aliases": {"type": "object", "additionalProperties": {"type": "string"}},
  "models": {"type": "array", "items": {"$ref": "#/components/schemas/SpeechModelAbilities"}},
  "active_model": {"type": "string", "description": "The same as default_model."},
  "active_capabilities": {"anyOf": [{"$ref": "#/components/schemas/SpeechModelAbilities"}, {"type": "null"}]},
  "max_concurrent_requests": {"type": "integer"}})";

// A list is most needed when the default model is yet to be pulled.
std::string name_of_default(const Services& services) {
  try {
    return default_model(services);
  } catch (const Error&) {
    return kDefaultModel;
  }
}

Json abilities_of(const ListedModel& model) {
  const ModelKind::Variant variant = model.kind.variant;
  return {{"model", model.name},
          {"family", family_name(variant)},
          {"supports_stream", true},
          {"supports_multispeaker", false},
          {"supports_voice_list", !presets_of(variant).empty()},
          {"supports_reference_audio", variant == ModelKind::Variant::base},
          {"status", "available"}};
}

Response show_voices(const Services& services) {
  Json voices = Json::array();
  for (const ListedVoice& voice : list_voices(services)) voices.push_back(to_json(voice));
  return Response::json(
      Json{{"object", "list"}, {"model", name_of_default(services)}, {"voices", voices}, {"data", voices}});
}

Response show_models(const Services& services) {
  Json models = Json::array();
  const auto add = [&](const std::string& name) { models.push_back({{"id", name}, {"name", name}}); };
  if (services.runtime.models().find_served(kDefaultModel) == nullptr) add(kDefaultModel);
  for (const ListedModel& model : usable_models(services)) add(model.name);
  return Response::json(Json{{"models", models}});
}

Response show_config(const Services& services) {
  const std::string active = name_of_default(services);
  Json config = {{"voices", Json::array()},
                 {"default_voice", services.settings.speech.voice.value_or(kDefaultVoice)},
                 {"available_models", Json::array()},
                 {"default_model", active},
                 {"aliases", {{kDefaultModel, active}, {"tts-1-hd", active}}},
                 {"models", Json::array()},
                 {"active_model", active},
                 {"active_capabilities", nullptr},
                 {"max_concurrent_requests", services.settings.speech.max_concurrent_requests}};
  for (const ListedVoice& voice : list_voices(services)) config["voices"].push_back(voice.id);
  for (const ListedModel& model : usable_models(services)) {
    config["available_models"].push_back(model.name);
    config["models"].push_back(abilities_of(model));
    if (model.name == active) config["active_capabilities"] = abilities_of(model);
    if (const CatalogEntry* entry = model.repository.empty() ? nullptr : find_in_catalog(model.name)) {
      for (const std::string_view alias : entry->aliases) config["aliases"][std::string(alias)] = model.name;
    }
  }
  return Response::json(config);
}

}  // namespace

void add_listing_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Voice", record_schema(kVoice));
  routes.add_schema("SpeechModelAbilities", record_schema(kAbilities));

  routes.add({.method = "GET",
              .path = "/v1/audio/voices",
              .id = "listVoices",
              .summary = "List the voices that need no pull",
              .responses = {{200, "The default first.", {{kJson, record_schema(kVoiceList)}}}}},
             [&services](const Request&) { return show_voices(services); });

  routes.add({.method = "GET",
              .path = "/v1/audio/models",
              .id = "listSpeechModels",
              .summary = "List the speech models that need no pull",
              .responses = {{200, "The default first.", {{kJson, record_schema(kModelList)}}}}},
             [&services](const Request&) { return show_models(services); });

  routes.add({.method = "GET",
              .path = "/config",
              .id = "getSpeechConfig",
              .summary = "Show the voices, models and defaults, as groxaxo's VibeVoice server does",
              .responses = {{200, "The settings for speech.", {{kJson, record_schema(kConfig)}}}}},
             [&services](const Request&) { return show_config(services); });
}

}  // namespace kinevox::speech
