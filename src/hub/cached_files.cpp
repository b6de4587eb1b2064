#include "hub/cached_files.h"

#include <algorithm>
#include <utility>

#include "hub/vibevoice.h"
#include "hub/video_parts.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

template <class Paths>
std::int64_t total_bytes(const Paths& files) {
  std::int64_t bytes = 0;
  for (const fs::path& file : files) bytes += stored_bytes(file);
  return bytes;
}

bool holds_only(const RepositoryCache& cache, const std::vector<std::string>& names) {
  const CachedFiles files(cache, names);
  return files.pointers.size() == files_under(cache.folder() / "snapshots").size() &&
         files.partials.size() == cache.partials().size();
}

}  // namespace

CachedFiles::CachedFiles(RepositoryCache repository, const std::vector<std::string>& files)
    : cache(std::move(repository)) {
  if (!fs::exists(cache.folder())) return;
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

std::int64_t CachedFiles::bytes() const { return total_bytes(pointers) + total_bytes(partials) + total_bytes(blobs); }

CachedFiles voice_files(const fs::path& root, const std::string& onnx) {
  return {{root, kVoiceRepository}, {onnx, onnx + ".json"}};
}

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

std::vector<RepositoryCache> own_repositories(const fs::path& root, std::string_view repository) {
  std::vector<RepositoryCache> own = {{root, repository}};
  if (repository == find_in_catalog(kVibeVoiceModel)->repository) {
    own.emplace_back(root, presets_part().repository);
    if (const RepositoryCache qwen(root, tokenizer_part().repository); holds_only(qwen, tokenizer_files()))
      own.push_back(qwen);
  }
  std::erase_if(own, [](const RepositoryCache& cache) { return !fs::exists(cache.folder()); });
  return own;
}

std::optional<ModelKind> cached_kind(const RepositoryCache& cache, std::string_view revision) {
  for (const fs::path& snapshot : cache.snapshots(revision)) {
    try {
      if (LocalFiles files(snapshot); files.has("config.json")) return speech_kind(files.config("config.json"), "");
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace kinevox
