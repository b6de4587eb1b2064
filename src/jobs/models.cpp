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

Error not_a(const char* kind, const std::string& name) {
  return refusal("model", fmt::format("{} is not a {} model.", name, kind), "Use one from GET /v1/models.");
}

}  // namespace

Models::Models(Hub hub, ModelPolicy policy)
    : hub_(std::move(hub)), offline_(without_network(hub_.settings())), policy_(std::move(policy)) {
  for (const auto& [name, given] : policy_.served) {
    const fs::path path = fs::absolute(given);
    const bool video = parse_model_name(path).is_video();
    if (video) hub_.find_video(path, /*text_encoder=*/false);
    served_.push_back({.name = name,
                       .kind = video ? ModelKind{.variant = Variant::video} : hub_.kind(path),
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
      find_video(model.name, /*text_encoder=*/true);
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
  if (const ListedModel* served = find_served(name, /*video=*/false)) return *served;
  check_name(name);
  if (std::error_code absent; policy_.trusted && fs::exists(name, absent)) {
    return {.name = name, .kind = hub_.kind(name), .state = State::ready, .disk_bytes = size_on_disk(name)};
  }
  const std::vector<ListedModel> models = hub_.list_speech();
  const auto listed = std::ranges::find(models, listed_name(name), &ListedModel::name);
  ListedModel model = listed != models.end() ? *listed : ListedModel{.name = name};
  if (!policy_.trusted) {
    const CatalogEntry* entry = find_in_catalog(name);
    if (entry != nullptr && (entry->kind.variant == Variant::codec || entry->kind.variant == Variant::video)) {
      throw not_a("speech", name);
    }
    if (model.state != State::ready && !is_piper_voice(model.name)) throw not_pulled(name);
  }
  model.kind = hub_.kind(name);
  return model;
}

std::string Models::default_video() const {
  if (!policy_.trusted) {
    for (const ListedModel& model : list()) {
      if (model.kind.variant != Variant::video) continue;
      if (policy_.only) return model.name;
      if (model.state != State::ready) continue;
      if (find_video(model.name, /*text_encoder=*/false).quantization == Quantization::none) return model.name;
    }
  }
  return choose_video_model(hub_.settings());
}

Quantization Models::video_quantization(const ListedModel& model) const {
  return model.state == State::ready ? find_video(model.name, /*text_encoder=*/false).quantization : Quantization::none;
}

SpeechModel Models::speech(const std::string& name, const std::stop_token& stop) const {
  const ListedModel* served = find_served(name, /*video=*/false);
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

VideoModel Models::find_video(const std::string& name, bool text_encoder) const {
  check_allowed(name);
  if (const ListedModel* served = find_served(name, /*video=*/true)) {
    VideoModel model = hub_.find_video(served->path, text_encoder);
    if (model.transformer.empty()) throw lacks_parts(name);
    model.name = name;
    return model;
  }
  if (policy_.trusted) return hub_.find_video(name, text_encoder);
  check_name(name);
  const CatalogEntry* entry = find_in_catalog(name);
  if (entry == nullptr || entry->kind.variant != Variant::video) throw not_a("video", name);
  VideoModel model = hub_.find_video(name, text_encoder);
  if (model.transformer.empty()) throw not_pulled(name);
  return model;
}

VideoModel Models::video(const std::string& name, bool text_encoder) const {
  return policy_.trusted && find_served(name) == nullptr ? hub_.get_video(name, text_encoder)
                                                         : find_video(name, text_encoder);
}

const ListedModel* Models::find_served(const std::string& name) const {
  const auto found = std::ranges::find(served_, name, &ListedModel::name);
  return found == served_.end() ? nullptr : &*found;
}

const ListedModel* Models::find_served(const std::string& name, bool video) const {
  const ListedModel* served = find_served(name);
  if (served == nullptr || (served->kind.variant == Variant::video) == video) return served;
  throw not_a(video ? "video" : "speech", name);
}

std::string listed_name(const std::string& name) {
  const CatalogEntry* entry = find_in_catalog(name);
  return entry != nullptr ? std::string(entry->name) : name;
}

}  // namespace kinevox
