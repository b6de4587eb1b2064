#include "hub/inventory.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "hub/cache_stamp.h"
#include "hub/cached_files.h"
#include "hub/vibevoice.h"
#include "hub/video_files.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using State = ListedModel::State;

// Whether the cache holds what a model needs from other repositories.
bool has_the_rest(const fs::path& root, ModelKind kind, const Snapshot& snapshot) {
  if (kind.variant == ModelKind::Variant::codec) return true;
  if (kind.variant == ModelKind::Variant::vibevoice)
    return find_whole(root, tokenizer_part()) && find_whole(root, presets_part());
  LocalFiles files(snapshot.folder);
  return has_own_codec(files) || find_whole(root, codec_part());
}

ListedModel list_repository(const fs::path& root, const Part& part, ModelKind kind) {
  ListedModel model{.name = part.repository, .repository = part.repository, .kind = kind};
  for (const RepositoryCache& cache : own_repositories(root, part.repository)) {
    model.state = State::incomplete;
    model.disk_bytes += cache.bytes();
  }
  if (model.state == State::absent) return model;
  if (const auto snapshot = find_whole(root, part); snapshot && has_the_rest(root, kind, *snapshot)) {
    model.state = State::ready;
    model.path = snapshot->folder;
  }
  return model;
}

ListedModel list_video(const HubSettings& settings, const ModelName& name) {
  const LocatedVideo located = locate_video(settings, {}, name, {});
  ListedModel model{.name = std::string(name.entry->name),
                    .repository = std::string(name.entry->repository),
                    .kind = name.entry->kind,
                    .description = std::string(name.entry->description),
                    .in_place = located.of_other_programs()};
  for (const CachedFiles& files : video_files(settings, name)) {
    model.state = State::incomplete;
    model.disk_bytes += files.bytes();
  }
  for (const auto& [part, source, path] : located.parts) {
    const bool anothers = source == LocatedPart::Source::cache && model.state == State::absent;
    if (source != LocatedPart::Source::other_program && !anothers) model.download_bytes += part.bytes;
  }
  if (located.is_whole()) {
    model.state = State::ready;
    model.path = located.parts.front().path;
  }
  return model;
}

ListedModel list_entry(const fs::path& root, const CatalogEntry& entry) {
  const std::string name(entry.name);
  ListedModel model;
  if (const auto file = voice_file(name)) {
    model = list_voice(root, name, *file);
  } else if (entry.name == kSharedCodec) {
    model = list_repository(root, codec_part(), entry.kind);
  } else {
    const ModelKind kind = cached_kind({root, entry.repository}, entry.revision).value_or(entry.kind);
    model = list_repository(root, repository_part({ModelName::Type::repository, std::string(entry.repository), &entry}),
                            kind);
  }
  model.name = name;
  model.description = entry.description;
  model.download_bytes = entry.bytes;
  return model;
}

std::set<std::string> cached_voice_names(const fs::path& root) {
  std::set<std::string> names;
  for (const fs::path& file : files_under(RepositoryCache(root, kVoiceRepository).folder() / "snapshots")) {
    const fs::path onnx = file.extension() == ".json" ? file.stem() : file.filename();
    if (onnx.extension() == ".onnx") names.insert(onnx.stem().string());
  }
  return names;
}

std::vector<ListedModel> find_speech_models(const fs::path& root) {
  std::vector<ListedModel> models;
  for (const CatalogEntry& entry : catalog()) {
    if (entry.kind.is_speech()) models.push_back(list_entry(root, entry));
  }
  for (const std::string& name : cached_voice_names(root)) {
    const std::optional<std::string> file = voice_file(name);
    if (file && find_in_catalog(name) == nullptr) models.push_back(list_voice(root, name, *file));
  }
  for (const std::string& repository : cached_repositories(root)) {
    if (find_in_catalog(repository) != nullptr) continue;
    if (const auto kind = cached_kind({root, repository}, "")) {
      models.push_back(list_repository(root, repository_part({ModelName::Type::repository, repository}), *kind));
      models.back().description = kind->variant == ModelKind::Variant::vibevoice
                                      ? "VibeVoice Realtime"
                                      : fmt::format("Qwen3-TTS ({})", to_string(kind->variant));
    }
  }
  return models;
}

// A server asks at every request, and a look through the cache takes hundreds of system calls.
std::vector<ListedModel> remembered_speech_models(const fs::path& root) {
  struct Listing {
    fs::path root;
    CacheStamp stamp;  // Taken first, so that a change during the look outdates it.
    std::vector<ListedModel> models;
  };
  static std::mutex mutex;
  static std::optional<Listing> last;
  const std::scoped_lock lock(mutex);
  if (!last || last->root != root || !last->stamp.is_current())
    last = Listing{root, CacheStamp(root), find_speech_models(root)};
  return last->models;
}

}  // namespace

ListedModel list_voice(const fs::path& root, const std::string& name, const std::string& file) {
  const CachedFiles files = voice_files(root, file);
  ListedModel model{.name = name,
                    .repository = std::string(kVoiceRepository),
                    .description = "Piper voice",
                    .state = files.empty() ? State::absent : State::incomplete,
                    .disk_bytes = files.bytes()};
  if (const auto snapshot = find_whole(root, voice_part(name, file))) {
    model.state = State::ready;
    model.path = snapshot->folder / file;
  }
  return model;
}

std::vector<ListedModel> list_models(const HubSettings& settings, bool all) {
  std::vector<ListedModel> models = remembered_speech_models(settings.cache);
  for (const CatalogEntry& entry : catalog()) {
    if (all && !entry.kind.is_speech())
      models.push_back(list_video(settings, *parse_hub_name(std::string(entry.name))));
  }
  return models;
}

}  // namespace kinevox
