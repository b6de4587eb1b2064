#include "hub/hub.h"

#include <fmt/core.h>

#include <algorithm>

#include "hub/cache.h"
#include "hub/fetch.h"
#include "hub/inventory.h"
#include "hub/removal.h"
#include "hub/vibevoice.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Type = ModelName::Type;

bool is_piper(const ModelName& model) { return model.type == Type::voice || model.type == Type::voice_file; }

std::optional<Config> config_on_disk(const HubSettings& settings, const ModelName& model) {
  if (model.type == Type::folder) return Config::load(fs::path(model.name) / "config.json");
  const Part part = repository_part(model);
  for (const fs::path& snapshot : RepositoryCache(settings.cache, part.repository).snapshots(part.revision)) {
    if (LocalFiles files(snapshot); files.has(part.key_file)) return files.config(part.key_file);
  }
  return std::nullopt;
}

LocatedVideo find_parts(const HubSettings& settings, const ModelName& model, const VideoNeeds& needs) {
  LocatedVideo located = locate_video(settings, {}, model, needs);
  check_nothing_lacks(model.name, located);
  return located;
}

LocatedVideo get_parts(const HubSettings& settings, const HubEvents& events, const ModelName& model,
                       const VideoNeeds& needs) {
  return Fetch(settings, events, /*verify=*/false).complete(model.name, locate_video(settings, events, model, needs));
}

}  // namespace

ModelKind Hub::kind(const std::string& name) const {
  const ModelName model = parse_speech_name(name);
  if (is_piper(model)) return {};
  if (const auto config = config_on_disk(settings_, model)) return speech_kind(*config, name);
  if (model.entry != nullptr) return model.entry->kind;
  return speech_kind(Fetch(settings_, events_, /*verify=*/false).key_file(repository_part(model)), name);
}

std::vector<std::string> Hub::presets(const std::string& name) const {
  using enum ModelKind::Variant;
  const ModelName model = parse_speech_name(name);
  if (is_piper(model)) return {};
  const std::optional<Config> config = config_on_disk(settings_, model);
  if (!config && model.entry == nullptr) return {};
  const ModelKind::Variant variant = (config ? speech_kind(*config, name) : model.entry->kind).variant;
  if (variant == custom_voice && config) {
    std::vector<std::string> speakers = (*config)["talker_config"]["spk_id"].keys();
    std::ranges::transform(speakers, speakers.begin(), lower_case);
    return speakers;
  }
  if (variant == vibevoice && model.type == Type::folder) {
    if (const auto own = own_presets(name)) return preset_names(*own);
  }
  const std::span<const std::string_view> published = presets_of(variant);
  return {published.begin(), published.end()};
}

SpeechModel Hub::get(const std::string& name) const {
  return Fetch(settings_, events_, /*verify=*/false).model(parse_speech_name(name));
}

VideoModel Hub::find_video(const std::string& name, const VideoNeeds& needs) const {
  const ModelName parsed = parse_video_name(name);
  return find_parts(settings_, parsed, needs).model(parsed.name);
}

VideoModel Hub::get_video(const std::string& name, const VideoNeeds& needs) const {
  const ModelName parsed = parse_video_name(name);
  return get_parts(settings_, events_, parsed, needs).model(parsed.name);
}

ImageModel Hub::find_image(const std::string& name) const {
  const ModelName parsed = parse_image_name(name);
  return {parsed.name, find_parts(settings_, parsed, {}).parts.front().path};
}

ImageModel Hub::get_image(const std::string& name) const {
  const ModelName parsed = parse_image_name(name);
  return {parsed.name, get_parts(settings_, events_, parsed, {}).parts.front().path};
}

WhisperModel Hub::find_whisper(const std::string& name) const {
  const ModelName parsed = parse_whisper_name(name);
  return {parsed.name, find_parts(settings_, parsed, {}).parts.front().path};
}

WhisperModel Hub::get_whisper(const std::string& name) const {
  const ModelName parsed = parse_whisper_name(name);
  return {parsed.name, get_parts(settings_, events_, parsed, {}).parts.front().path};
}

PullResult Hub::pull(const std::string& name) const {
  const ModelName parsed = parse_model_name(name);
  Fetch fetch(settings_, events_, /*verify=*/true);
  PullResult result;
  if (!parsed.is_speech()) {
    const LocatedVideo whole = fetch.complete(parsed.name, locate_video(settings_, events_, parsed, {}));
    result = {.name = parsed.name, .path = whole.parts.front().path, .in_place = whole.of_other_programs()};
  } else {
    const SpeechModel model = fetch.model(parsed);
    result = {.name = model.name, .path = model.path};
  }
  result.bytes = fetch.bytes();
  result.downloaded_bytes = fetch.result().received;
  result.repaired = fetch.result().repaired;
  return result;
}

std::vector<ListedModel> Hub::list() const { return list_models(settings_, /*all=*/true); }

std::vector<ListedModel> Hub::list_speech() const { return list_models(settings_, /*all=*/false); }

std::vector<ListedModel> Hub::list_voices() const {
  std::vector<ListedModel> models;
  for (const PublishedVoice& voice : Fetch(settings_, events_, /*verify=*/false).voice_index()) {
    ListedModel& model = models.emplace_back(list_voice(settings_.cache, voice.name, voice.file));
    model.description = voice.description;
    model.download_bytes = voice.bytes;
  }
  return models;
}

RemoveResult Hub::remove(const std::string& name) const {
  const std::optional<ModelName> model = parse_hub_name(name);
  // A path such as models/mine has the form of a hub id.
  const bool cached = model && (model->entry != nullptr || model->type == Type::voice ||
                                fs::exists(RepositoryCache(settings_.cache, model->name).folder()));
  if (std::error_code absent; !cached && fs::exists(name, absent)) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "model",
                 .cause = fmt::format("{} is a path of your own, and Kinevox removes only what is in its cache.", name),
                 .remedy = "Delete it yourself, or give a name from `kinevox list`."});
  }
  if (!model) throw unknown_model(name);
  return remove_model(settings_, *model);
}

}  // namespace kinevox
