#include "hub/removal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "hub/cached_files.h"
#include "hub/inventory.h"
#include "hub/part.h"
#include "hub/video_files.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using State = ListedModel::State;

Error not_in_cache(const fs::path& root, const std::string& name) {
  std::vector<std::string> present;
  for (const ListedModel& model : list_models({.cache = root}, /*all=*/true)) {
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
  const std::vector<CachedFiles> parts = video_files(settings, model);
  if (parts.empty()) {
    const std::vector<fs::path> in_place = locate_video(settings, {}, model, {}).of_other_programs();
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
  const std::vector<RepositoryCache> own = own_repositories(root, model.name);
  if (own.empty()) throw not_in_cache(root, model.name);
  if (model.entry == nullptr && !cached_kind(cache, "")) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "model",
                 .cause = fmt::format("{} has no config of a model that Kinevox runs, so it may be another program's.",
                                      model.name),
                 .remedy = fmt::format("If you are sure, delete {} yourself.", cache.folder().string())});
  }
  std::vector<Descriptor> locks;
  for (const RepositoryCache& part : own)
    std::ranges::move(lock_all(part, part.partials(), model.name), std::back_inserter(locks));
  RemoveResult result{.name = model.name};
  for (const RepositoryCache& part : own) {
    result.freed_bytes += part.bytes();
    fs::remove_all(part.folder());
  }
  return result;
}

}  // namespace

RemoveResult remove_model(const HubSettings& settings, const ModelName& model) {
  const fs::path& root = settings.cache;
  if (!model.is_speech()) return remove_video(settings, model);
  if (model.type == ModelName::Type::voice) return remove_voice(root, known_voice_name(root, model.name));
  return remove_repository(root, model);
}

}  // namespace kinevox
