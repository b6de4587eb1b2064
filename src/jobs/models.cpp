#include "jobs/models.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hub/choice.h"
#include "hub/names.h"
#include "hub/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using State = ListedModel::State;
using Variant = ModelKind::Variant;

Error not_pulled(const std::string& name) {
  return Error({.code = ErrorCode::model_not_found,
                .field = "model",
                .cause = fmt::format("{} is not on this server's disk.", name),
                .remedy = fmt::format("Fetch it with `kinevox pull {}` or POST /v1/models/pull.", name)});
}

// Of a file, or of all the files under a folder.
std::int64_t size_on_disk(const fs::path& path) {
  const auto size = [](const fs::path& file) {
    std::error_code not_a_file;
    const auto bytes = static_cast<std::int64_t>(fs::file_size(file, not_a_file));
    return not_a_file ? 0 : bytes;
  };
  std::int64_t bytes = size(path);
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, unreadable), end;
       entry != end; entry.increment(unreadable)) {
    bytes += size(entry->path());
  }
  return bytes;
}

Error lacks_parts(const std::string& name) {
  return Error({.code = ErrorCode::model_not_found,
                .field = "model",
                .cause = fmt::format("{} lacks a part, such as its text encoder or its codec.", name),
                .remedy = "On the server, run `kinevox pull` with the model's folder."});
}

HubSettings without_network(HubSettings settings) {
  settings.offline = "a server";
  return settings;
}

std::string_view medium_of(ModelKind kind) { return kind.is_speech() ? "speech" : to_string(kind.variant); }

Error not_a(std::string_view medium, const std::string& name) {
  return refusal("model", fmt::format("{} is not {} {} model.", name, medium == "image" ? "an" : "a", medium),
                 "Use one from GET /v1/models.");
}

ModelKind kind_at(const Hub& hub, const fs::path& path) {
  const ModelName model = parse_model_name(path);
  if (model.is_speech()) return hub.kind(path);
  if (model.is_video()) {
    hub.find_video(path, {.text_encoder = false});
    return {Variant::video};
  }
  if (model.is_whisper()) {
    hub.find_whisper(path);
    return {Variant::whisper};
  }
  hub.find_image(path);
  return {Variant::image};
}

}  // namespace

Models::Models(Hub hub, ModelPolicy policy)
    : hub_(std::move(hub)), offline_(without_network(hub_.settings())), policy_(std::move(policy)) {
  for (const auto& [name, given] : policy_.served) {
    const fs::path path = fs::absolute(given);
    served_.push_back({.name = name,
                       .kind = kind_at(hub_, path),
                       .description = "A local model",
                       .state = State::ready,
                       .disk_bytes = size_on_disk(path),
                       .path = path});
  }
  if (policy_.default_speech) check_name(*policy_.default_speech);
  if (policy_.only) check_name(*policy_.only);
}

std::vector<ListedModel> Models::after_served(std::vector<ListedModel> listed) const {
  std::vector<ListedModel> models = served_;
  for (ListedModel& model : listed) {
    if (find_served(model.name) == nullptr) models.push_back(std::move(model));
  }
  if (policy_.only) std::erase_if(models, [&](const ListedModel& model) { return model.name != id_of(*policy_.only); });
  return models;
}

std::vector<ListedModel> Models::list() const {
  std::vector<ListedModel> models = after_served(hub_.list());
  for (ListedModel& model : models) {
    if (model.kind.variant != Variant::video || find_served(model.name) == nullptr) continue;
    try {
      find_video(model.name, {});
    } catch (const Error&) {
      model.state = State::incomplete;
    }
  }
  return models;
}

void Models::check_name(const std::string& name) const {
  if (policy_.trusted || find_served(name) != nullptr || find_in_catalog(name) != nullptr) return;
  const std::optional<ModelName> parsed = parse_hub_name(name);
  const bool plain = parsed && (parsed->type != ModelName::Type::voice ||
                                name.find_first_of(std::string_view("/.\0", 3)) == name.npos);
  // The hub would take a path in the working folder before a name.
  if (std::error_code absent; plain && !fs::exists(name, absent)) return;
  std::vector<std::string> known;
  for (const ListedModel& model : list()) known.push_back(model.name);
  throw Error({.code = ErrorCode::model_not_found,
               .field = "model",
               .cause = fmt::format("This server has no model called '{}'.", printable(name)),
               .remedy = suggest(name, known) + "Use a name from GET /v1/models. A server takes no path or URL."});
}

void Models::check_allowed(const std::string& name) const {
  if (!policy_.only || id_of(name) == id_of(*policy_.only)) return;
  check_name(name);
  throw Error({.code = ErrorCode::conflict,
               .field = "model",
               .cause = fmt::format("This server runs only {}, and not {}.", *policy_.only, name),
               .remedy = "Use that model, or start the server without --only."});
}

std::string Models::id_of(const std::string& name) const {
  return find_served(name) != nullptr ? name : listed_name(name);
}

ListedModel Models::describe_speech(const std::string& name) const {
  check_allowed(name);
  if (const ListedModel* served = find_served(name, "speech")) return *served;
  check_name(name);
  if (std::error_code absent; policy_.trusted && fs::exists(name, absent)) {
    return {.name = name, .kind = hub_.kind(name), .state = State::ready, .disk_bytes = size_on_disk(name)};
  }
  const std::vector<ListedModel> models = hub_.list_speech();
  const auto listed = std::ranges::find(models, listed_name(name), &ListedModel::name);
  ListedModel model = listed != models.end() ? *listed : ListedModel{.name = name};
  if (!policy_.trusted) {
    const CatalogEntry* entry = find_in_catalog(name);
    if (entry != nullptr && (entry->kind.variant == Variant::codec || !entry->kind.is_speech())) {
      throw not_a("speech", name);
    }
    if (model.state != State::ready && !is_piper_voice(model.name)) throw not_pulled(name);
  }
  model.kind = hub_.kind(name);
  return model;
}

std::string Models::default_video() const {
  if (!policy_.trusted) {
    std::optional<std::string> guided;
    for (const ListedModel& model : list()) {
      if (model.kind.variant != Variant::video) continue;
      if (policy_.only) return model.name;
      if (model.state != State::ready) continue;
      const VideoModel found = find_video(model.name, {.text_encoder = false});
      if (found.mlx_repack && found.quantization != VideoQuantization::none) continue;
      if (!found.guided) return model.name;
      if (!guided) guided = model.name;
    }
    if (guided) return *guided;
  }
  return choose_video_model(hub_.settings());
}

std::string Models::default_image() const {
  for (const ListedModel& model : after_served({})) {
    if (model.kind.variant == Variant::image) return model.name;
  }
  return std::string(kImageModel);
}

std::string Models::default_whisper() const {
  for (const ListedModel& model : after_served({})) {
    if (model.kind.variant == Variant::whisper) return model.name;
  }
  const auto is_on_disk = [&](std::string_view name) { return !hub_.find_whisper(std::string(name)).folder.empty(); };
  if (is_on_disk(kWhisperModel)) return std::string(kWhisperModel);
  for (const CatalogEntry& entry : catalog()) {
    if (entry.kind.variant == Variant::whisper && is_on_disk(entry.name)) return std::string(entry.name);
  }
  return std::string(kWhisperModel);
}

VideoQuantization Models::video_quantization(const ListedModel& model) const {
  return model.state == State::ready ? find_video(model.name, {.text_encoder = false}).quantization
                                     : VideoQuantization::none;
}

SpeechModel Models::speech(const std::string& name, const std::stop_token& stop) const {
  const ListedModel* served = find_served(name, "speech");
  if (served == nullptr) check_name(name);
  const std::string source = served != nullptr ? served->path.string() : name;
  SpeechModel model;
  if (policy_.trusted) {
    model = hub_.get(source);
  } else if (is_piper_voice(source)) {
    model = hub_.with({.stop = stop}).get(source);
  } else {
    try {
      model = offline_.get(source);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::download_failed) throw;
      throw served != nullptr ? lacks_parts(name) : not_pulled(name);
    }
  }
  if (served != nullptr) model.name = name;
  return model;
}

// What the hub calls a model of video or images, or Whisper.
std::string Models::source_of(const std::string& name, std::string_view medium) const {
  check_allowed(name);
  if (const ListedModel* served = find_served(name, medium)) return served->path;
  if (policy_.trusted) return name;
  check_name(name);
  const CatalogEntry* entry = find_in_catalog(name);
  if (entry == nullptr || medium_of(entry->kind) != medium) throw not_a(medium, name);
  return name;
}

VideoModel Models::find_video(const std::string& name, const VideoNeeds& needs) const {
  const std::string source = source_of(name, "video");
  const bool served = find_served(name) != nullptr;
  VideoModel model = hub_.find_video(source, needs);
  if (served) model.name = name;
  if (!model.transformer.empty() || (policy_.trusted && !served)) return model;

  const auto has = [&](bool control_lora) {
    const VideoNeeds fewer{needs.text_encoder, needs.guided, control_lora, false, needs.named_text_encoder};
    return !hub_.find_video(source, fewer).transformer.empty();
  };
  if (!has(/*control_lora=*/false)) throw served ? lacks_parts(name) : not_pulled(name);
  throw not_pulled(std::string(has(needs.control_lora) ? kDepthModel : kControlModel));
}

VideoModel Models::video(const std::string& name, const VideoNeeds& needs) const {
  return policy_.trusted && find_served(name) == nullptr ? hub_.get_video(name, needs) : find_video(name, needs);
}

ImageModel Models::find_image(const std::string& name) const {
  ImageModel model = hub_.find_image(source_of(name, "image"));
  if (find_served(name) != nullptr) model.name = name;
  if (model.folder.empty() && !policy_.trusted) throw not_pulled(name);
  return model;
}

ImageModel Models::image(const std::string& name) const {
  return policy_.trusted && find_served(name) == nullptr ? hub_.get_image(name) : find_image(name);
}

WhisperModel Models::find_whisper(const std::string& name) const {
  WhisperModel model = hub_.find_whisper(source_of(name, "whisper"));
  model.name = id_of(name);
  if (model.folder.empty() && !policy_.trusted) throw not_pulled(name);
  return model;
}

WhisperModel Models::whisper(const std::string& name) const {
  WhisperModel model = find_whisper(name);
  if (model.folder.empty()) model.folder = hub_.get_whisper(name).folder;
  return model;
}

const ListedModel* Models::find_served(const std::string& name) const {
  const auto found = std::ranges::find(served_, name, &ListedModel::name);
  return found == served_.end() ? nullptr : &*found;
}

const ListedModel* Models::find_served(const std::string& name, std::string_view medium) const {
  const ListedModel* served = find_served(name);
  if (served == nullptr || medium_of(served->kind) == medium) return served;
  throw not_a(medium, name);
}

std::string listed_name(const std::string& name) {
  const CatalogEntry* entry = find_in_catalog(name);
  return entry != nullptr ? std::string(entry->name) : name;
}

}  // namespace kinevox
