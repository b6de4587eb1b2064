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
#include "hub/names.h"
#include "hub/settings.h"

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

// Of a model of the catalog that is not speech. Of LTX, only those that Kinevox uses, since the repositories also hold
// checkpoints and LoRAs for other programs. What it shares, as all of its Gemma 3, counts unless another model on disk
// uses that. Nor does the 4-bit Gemma count if more of it is there than Kinevox fetches: then it is another program's.
std::vector<CachedFiles> video_files(const HubSettings& settings, const ModelName& model);

// The repositories that are wholly a speech model's, if they are there. VibeVoice's presets count as those of the
// catalog's model, and so does Qwen2.5, unless more than its tokenizer is there: then it is another program's.
std::vector<RepositoryCache> own_repositories(const std::filesystem::path& root, std::string_view repository);

// Nothing if the repository is another kind of model, or too damaged to tell.
std::optional<ModelKind> cached_kind(const RepositoryCache& cache, std::string_view revision);

}  // namespace kinevox
