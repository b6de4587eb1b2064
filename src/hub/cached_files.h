// What in the cache belongs to one model: what `list` counts and `rm` deletes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hub/cache.h"
#include "hub/catalog.h"
#include "request/video.h"

namespace kinevox {

// Some of a repository's files in every snapshot, their blobs and their unfinished downloads.
struct CachedFiles {
  CachedFiles(RepositoryCache repository, const std::vector<std::string>& files);

  bool empty() const { return pointers.empty() && partials.empty(); }
  std::int64_t bytes() const;

  RepositoryCache cache;
  std::vector<std::filesystem::path> pointers, partials;
  std::set<std::filesystem::path> blobs;
};

CachedFiles voice_files(const std::filesystem::path& root, const std::string& onnx);

// Only those that Kinevox uses, since Lightricks' repositories also hold checkpoints and LoRAs for other programs. All
// of Gemma 3 counts, with any unfinished download.
std::vector<CachedFiles> video_files(const std::filesystem::path& root, LtxVersion version);

// The repositories that are wholly a speech model's, if they are there. VibeVoice's presets count as those of the
// catalog's model, and so does Qwen2.5, unless more than its tokenizer is there: then it is another program's.
std::vector<RepositoryCache> own_repositories(const std::filesystem::path& root, std::string_view repository);

// Nothing if the repository is another kind of model, or too damaged to tell.
std::optional<ModelKind> cached_kind(const RepositoryCache& cache, std::string_view revision);

}  // namespace kinevox
