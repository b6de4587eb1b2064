#include "hub/inventory.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "hub/cache.h"
#include "hub/part.h"
#include "hub/video_files.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using State = ListedModel::State;

template <class Paths>
std::int64_t total_bytes(const Paths& files) {
  std::int64_t bytes = 0;
  for (const fs::path& file : files) bytes += stored_bytes(file);
  return bytes;
}

// Some of a repository's files in every snapshot, their blobs and their unfinished downloads.
struct CachedFiles {
  CachedFiles(RepositoryCache repository, const std::vector<std::string>& files) : cache(std::move(repository)) {
    const std::vector<fs::path> snapshots = cache.snapshots();
    for (const std::string& file : files) {
      std::ranges::move(cache.partials(file), std::back_inserter(partials));
      for (const fs::path& snapshot : snapshots) {
        const fs::path pointer = snapshot / file;
        if (fs::exists(fs::symlink_status(pointer))) pointers.push_back(pointer);
        if (const auto etag = linked_etag(pointer)) blobs.insert(cache.blob(*etag));
      }
    }
  }

  bool empty() const { return pointers.empty() && partials.empty(); }
  std::int64_t bytes() const { return total_bytes(pointers) + total_bytes(partials) + total_bytes(blobs); }

  RepositoryCache cache;
  std::vector<fs::path> pointers, partials;
  std::set<fs::path> blobs;
};

CachedFiles voice_files(const fs::path& root, const std::string& onnx) {
  return {{root, kVoiceRepository}, {onnx, onnx + ".json"}};
}

// Only those that Kinevox uses, since Lightricks' repositories also hold checkpoints and LoRAs for other programs. All
// of Gemma 3 counts, with any unfinished download.
std::vector<CachedFiles> video_files(const fs::path& root, LtxVersion version) {
  std::vector<CachedFiles> found;
  for (const VideoPart& part : video_parts(version, /*text_encoder=*/true)) {
    const RepositoryCache cache(root, part.repository);
    if (!part.is_folder()) {
      found.emplace_back(cache, std::vector{std::string(part.file)});
      continue;
    }
    std::set<std::string> files;
    for (const fs::path& snapshot : cache.snapshots()) {
      for (const fs::path& file : files_under(snapshot)) files.insert(file.lexically_relative(snapshot).string());
    }
    found.emplace_back(cache, std::vector(files.begin(), files.end())).partials = cache.partials();
  }
  std::erase_if(found, [](const CachedFiles& files) { return files.empty(); });
  return found;
}

// Nothing if the repository is another kind of model, or too damaged to tell.
std::optional<ModelKind> cached_kind(const RepositoryCache& cache, std::string_view revision) {
  for (const fs::path& snapshot : cache.snapshots(revision)) {
    try {
      return qwen3_tts_kind(Config::load(snapshot / "config.json"), "");
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return std::nullopt;
}

ListedModel list_repository(const fs::path& root, const Part& part) {
  const RepositoryCache cache(root, part.repository);
  ListedModel model{.name = part.repository, .repository = part.repository};
  if (!fs::exists(cache.folder())) return model;
  model.state = State::incomplete;
  model.disk_bytes = total_bytes(files_under(cache.folder()));
  if (const auto snapshot = find_whole(root, part)) {
    model.state = State::ready;
    model.path = snapshot->folder;
  }
  return model;
}

ListedModel list_qwen3_tts(const fs::path& root, const ModelName& name, ModelKind kind) {
  ListedModel model = list_repository(root, qwen3_tts_part(name));
  model.kind = kind;
  LocalFiles files(model.path);
  if (model.state == State::ready && !has_own_codec(files) && !find_whole(root, codec_part())) {
    model.state = State::incomplete;
    model.path.clear();
  }
  return model;
}

ListedModel list_video(const HubSettings& settings, const ModelName& name) {
  const LocatedVideo located = locate_video(settings, {}, name, /*text_encoder=*/true);
  ListedModel model{.name = std::string(name.entry->name),
                    .repository = name.name,
                    .kind = name.entry->kind,
                    .description = std::string(name.entry->description),
                    .in_place = located.of_other_programs()};
  for (const CachedFiles& files : video_files(settings.cache, name.version)) {
    model.state = State::incomplete;
    model.disk_bytes += files.bytes();
  }
  for (const auto& [part, source, path] : located.parts) {
    if (source != LocatedPart::Source::other_program) model.download_bytes += part.bytes;
  }
  if (located.is_whole()) {
    model.state = State::ready;
    model.path = located.parts.front().path;
  }
  return model;
}

ListedModel list_entry(const HubSettings& settings, const CatalogEntry& entry) {
  const fs::path& root = settings.cache;
  const std::string name(entry.name);
  if (entry.kind.variant == ModelKind::Variant::video) return list_video(settings, parse_hub_name(name).value());
  ListedModel model;
  if (const auto file = voice_file(name)) {
    model = list_voice(root, name, *file);
  } else if (entry.name == kSharedCodec) {
    model = list_repository(root, codec_part());
    model.kind = entry.kind;
  } else {
    const ModelKind kind = cached_kind({root, entry.repository}, entry.revision).value_or(entry.kind);
    model = list_qwen3_tts(root, {ModelName::Type::qwen3_tts, std::string(entry.repository), &entry}, kind);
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

Error not_in_cache(const fs::path& root, const std::string& name) {
  std::vector<std::string> present;
  for (const ListedModel& model : list_models({.cache = root})) {
    if (model.state != State::absent) present.push_back(model.name);
  }
  return Error({.code = ErrorCode::model_not_found,
                .field = "model",
                .cause = fmt::format("The cache {} holds nothing of {}.", root.string(), printable(name)),
                .remedy = fmt::format("{}`kinevox list` shows what is there.", suggest(name, present))});
}

// Keeps downloads out while their files go, and refuses if one is under way.
std::vector<Descriptor> lock_all(const RepositoryCache& cache, const std::vector<fs::path>& partials,
                                 const std::string& name) {
  std::set<std::string> etags;
  for (const fs::path& partial : partials) {
    const std::string file = partial.filename().string();
    etags.insert(file.substr(0, file.find('.')));
  }
  std::vector<Descriptor> locks;
  locks.reserve(etags.size());
  for (const std::string& etag : etags) {
    locks.push_back(cache.lock(etag, [&] {
      throw Error({.code = ErrorCode::io,
                   .cause = fmt::format("Another process is downloading {}.", name),
                   .remedy = "Stop it or let it finish, then try again."});
    }));
  }
  return locks;
}

// Returns the bytes freed.
std::int64_t remove_files(CachedFiles files) {
  const RepositoryCache& cache = files.cache;
  // Two voices with the same settings share a blob.
  const fs::path snapshots = cache.folder() / "snapshots";
  for (const fs::path& other : files_under(snapshots)) {
    const auto etag = linked_etag(other);
    if (etag && std::ranges::find(files.pointers, other) == files.pointers.end()) files.blobs.erase(cache.blob(*etag));
  }
  const std::int64_t bytes = files.bytes();
  for (const fs::path& pointer : files.pointers) {
    fs::remove(pointer);
    // A snapshot's own folder stays, since a branch may name it.
    for (fs::path folder = pointer.parent_path(); folder.parent_path() != snapshots && fs::is_empty(folder);) {
      fs::remove(std::exchange(folder, folder.parent_path()));
    }
  }
  for (const fs::path& file : files.blobs) fs::remove(file);
  for (const fs::path& file : files.partials) fs::remove(file);
  if (files_under(snapshots).empty() && files_under(cache.folder() / "blobs").empty()) fs::remove_all(cache.folder());
  return bytes;
}

RemoveResult remove_voice(const fs::path& root, const std::string& name) {
  const std::optional<std::string> onnx = voice_file(name);
  if (!onnx) throw not_in_cache(root, name);
  const CachedFiles files = voice_files(root, *onnx);
  if (files.empty()) throw not_in_cache(root, name);
  const std::vector<Descriptor> locks = lock_all(files.cache, files.partials, name);
  return {name, remove_files(files)};
}

RemoveResult remove_video(const HubSettings& settings, const ModelName& model) {
  RemoveResult result{.name = model.name};
  const std::vector<CachedFiles> parts = video_files(settings.cache, model.version);
  if (parts.empty()) {
    const std::vector<fs::path> in_place = list_video(settings, model).in_place;
    if (in_place.empty()) throw not_in_cache(settings.cache, model.name);
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "model",
                 .cause = fmt::format("Of {} there are only another program's files, such as {}, and Kinevox removes "
                                      "only what is in its cache.",
                                      model.name, in_place.front().string()),
                 .remedy = "Remove them with that program."});
  }
  std::vector<Descriptor> locks;
  for (const CachedFiles& files : parts) {
    std::ranges::move(lock_all(files.cache, files.partials, model.name), std::back_inserter(locks));
  }
  for (const CachedFiles& files : parts) result.freed_bytes += remove_files(files);
  return result;
}

RemoveResult remove_repository(const fs::path& root, const ModelName& model) {
  const RepositoryCache cache(root, model.name);
  if (!fs::exists(cache.folder())) throw not_in_cache(root, model.name);
  if (model.entry == nullptr && !cached_kind(cache, "")) {
    throw Error(
        {.code = ErrorCode::invalid_request,
         .field = "model",
         .cause = fmt::format("{} has no config of a Qwen3-TTS model, so it may be another program's.", model.name),
         .remedy = fmt::format("If you are sure, delete {} yourself.", cache.folder().string())});
  }
  const std::vector<Descriptor> locks = lock_all(cache, cache.partials(), model.name);
  const std::int64_t bytes = total_bytes(files_under(cache.folder()));
  fs::remove_all(cache.folder());
  return {model.name, bytes};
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

std::vector<ListedModel> list_models(const HubSettings& settings) {
  const fs::path& root = settings.cache;
  std::vector<ListedModel> models;
  for (const CatalogEntry& entry : catalog()) models.push_back(list_entry(settings, entry));
  for (const std::string& name : cached_voice_names(root)) {
    const std::optional<std::string> file = voice_file(name);
    if (file && find_in_catalog(name) == nullptr) models.push_back(list_voice(root, name, *file));
  }
  for (const std::string& repository : cached_repositories(root)) {
    if (find_in_catalog(repository) != nullptr) continue;
    if (const auto kind = cached_kind({root, repository}, "")) {
      models.push_back(list_qwen3_tts(root, {ModelName::Type::qwen3_tts, repository}, *kind));
      models.back().description = fmt::format("Qwen3-TTS ({})", to_string(kind->variant));
    }
  }
  return models;
}

RemoveResult remove_model(const HubSettings& settings, const ModelName& model) {
  const fs::path& root = settings.cache;
  if (model.type == ModelName::Type::video) return remove_video(settings, model);
  if (model.type == ModelName::Type::voice) return remove_voice(root, known_voice_name(root, model.name));
  return remove_repository(root, model);
}

}  // namespace kinevox
