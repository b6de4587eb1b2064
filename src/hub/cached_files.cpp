#include "hub/cached_files.h"

#include <algorithm>
#include <utility>

#include "hub/vibevoice.h"
#include "hub/video_files.h"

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

// Every name that the part's files may have.
std::vector<std::string> names_of(const RepositoryCache& cache, const VideoPart& part) {
  if (!part.is_folder()) return {std::string(part.file)};
  LocalFiles none(cache.folder());
  std::vector<std::string> names = part.files(none);
  if (part.role == VideoPart::Role::repack) names.emplace_back(kOlderRepackTransformer);
  return names;
}

CachedFiles all_files(const RepositoryCache& cache) {
  std::set<std::string> names;
  for (const fs::path& snapshot : cache.snapshots()) {
    for (const fs::path& file : files_under(snapshot)) names.insert(file.lexically_relative(snapshot).string());
  }
  CachedFiles files(cache, std::vector(names.begin(), names.end()));
  files.partials = cache.partials();
  return files;
}

// Those in the model's own repository.
std::vector<VideoPart> own_parts(const ModelName& model) {
  std::vector<VideoPart> parts = model.parts();
  if (model.is_video()) parts.push_back(text_encoders(model.edition).front());
  std::erase_if(parts, [&](const VideoPart& part) { return part.repository != model.entry->repository; });
  return parts;
}

CachedFiles files_of(const fs::path& root, const VideoPart& part) {
  const RepositoryCache cache(root, part.repository);
  const bool all = part.is_folder() && part.role != VideoPart::Role::repack && fs::exists(cache.folder());
  return all ? all_files(cache) : CachedFiles(cache, names_of(cache, part));
}

// The other models of the catalog that have this part, as a guided and a distilled one have the same upscaler.
std::vector<ModelName> sharers(const ModelName& model, const VideoPart& part) {
  std::vector<ModelName> others = video_catalog();
  std::erase_if(others, [&](const ModelName& other) {
    return other.entry == model.entry || std::ranges::count(own_parts(other), part) == 0;
  });
  return others;
}

// Whether some of what only this model has is on disk.
bool is_present(const HubSettings& settings, const ModelName& model) {
  return std::ranges::any_of(
      locate_video(settings, {}, model, {.text_encoder = false}).parts, [&](const LocatedPart& found) {
        return (found.source == LocatedPart::Source::other_program || !files_of(settings.cache, found.part).empty()) &&
               sharers(model, found.part).empty();
      });
}

// A shared part stays for another model that is present. If neither is, it goes with the first.
std::vector<CachedFiles> own_files(const HubSettings& settings, const ModelName& model) {
  std::vector<CachedFiles> found;
  for (const VideoPart& part : own_parts(model)) {
    const auto keeps_it = [&](const ModelName& other) {
      return is_present(settings, other) || (other.entry < model.entry && !is_present(settings, model));
    };
    CachedFiles files = files_of(settings.cache, part);
    if (!files.empty() && std::ranges::none_of(sharers(model, part), keeps_it)) found.push_back(std::move(files));
  }
  return found;
}

// Nothing unless the model is present.
std::optional<VideoPart> text_encoder_in_use(const HubSettings& settings, const ModelName& model) {
  if (!is_present(settings, model)) return std::nullopt;
  return locate_video(settings, {}, model, {}).parts.back().part;
}

// One that no model uses goes with the first that would fetch it, so that it can be listed and removed.
std::optional<CachedFiles> own_gemma(const HubSettings& settings, const ModelName& model) {
  const std::optional<VideoPart> used = text_encoder_in_use(settings, model);
  const VideoPart gemma = used.value_or(text_encoders(model.edition).front());
  const RepositoryCache cache(settings.cache, gemma.repository);
  if (!gemma.is_folder() || !fs::exists(cache.folder())) return std::nullopt;
  if (gemma.repository == kPackedGemma3Repository && !holds_only(cache, names_of(cache, gemma))) return std::nullopt;
  bool earlier = true;
  for (const ModelName& other : video_catalog()) {
    if (other.name == model.name) {
      earlier = false;
      continue;
    }
    if (!used && earlier && text_encoders(other.edition).front().repository == gemma.repository) return std::nullopt;
    const std::optional<VideoPart> theirs = text_encoder_in_use(settings, other);
    if (theirs && theirs->repository == gemma.repository) return std::nullopt;
  }
  return all_files(cache);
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

std::vector<CachedFiles> video_files(const HubSettings& settings, const ModelName& model) {
  std::vector<CachedFiles> found = own_files(settings, model);
  if (!model.is_video()) return found;
  if (const auto gemma = own_gemma(settings, model); gemma && !gemma->empty()) found.push_back(*gemma);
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
