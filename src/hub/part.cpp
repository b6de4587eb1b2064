#include "hub/part.h"

#include <algorithm>

#include "hub/cache.h"
#include "hub/hash.h"

namespace kinevox {

Part voice_part(const std::string& name, const std::string& file) {
  const std::string config = file + ".json";
  return {.name = name,
          .repository = std::string(kVoiceRepository),
          .revision = std::string(kVoiceRevision),
          .key_file = config,
          .files =
              [=](FileSet&) {
                return std::vector{config, file};
              },
          .check = [=](FileSet& files) { check_phonemes(files.config(config), name); }};
}

Part voice_index_part() {
  return {.name = "the index of Piper voices",
          .repository = std::string(kVoiceRepository),
          .revision = std::string(kVoiceRevision),
          .key_file = kVoiceIndexFile,
          .files = [](FileSet&) { return std::vector<std::string>{kVoiceIndexFile}; }};
}

Part repository_part(const ModelName& model) {
  return {.name = model.name,
          .repository = model.name,
          .revision = std::string(model.entry != nullptr ? model.entry->revision : ""),
          .key_file = "config.json",
          .files = speech_files};
}

Part codec_part() {
  const std::string repository(find_in_catalog(kSharedCodec)->repository);
  return {.name = repository, .repository = repository, .key_file = "config.json", .files = codec_files};
}

Part hub_part(const VideoPart& part) {
  const std::string repository(part.repository);
  if (part.is_folder()) {
    const char* key_file = part.role == VideoPart::Role::repack        ? kRepackConfig
                           : part.role == VideoPart::Role::image_model ? kImageIndex
                                                                       : "config.json";
    return {.name = repository, .repository = repository, .key_file = key_file, .files = part.files};
  }
  const std::string file(part.file);
  return {.name = file + " of " + repository, .repository = repository, .key_file = file, .files = [=](FileSet&) {
            return std::vector{file};
          }};
}

std::filesystem::path path_in(const Snapshot& snapshot, const VideoPart& part) {
  if (part.role == VideoPart::Role::repack) return snapshot.folder / snapshot.files.back();
  return part.is_folder() ? snapshot.folder : snapshot.folder / part.file;
}

std::optional<Snapshot> find_whole(const std::filesystem::path& cache, const Part& part) {
  for (const std::filesystem::path& folder : RepositoryCache(cache, part.repository).snapshots(part.revision)) {
    LocalFiles local(folder);
    try {
      std::vector<std::string> files = part.files(local);
      if (std::ranges::all_of(files, [&](const std::string& file) { return local.has(file); })) {
        return Snapshot{folder, std::move(files)};
      }
    } catch (const Error& error) {
      // With its index of shards damaged, a snapshot is not whole, and a download mends it.
      if (error.code() != ErrorCode::bad_model) throw;
    }
  }
  return std::nullopt;
}

Condition examine(const Snapshot& snapshot, const std::stop_token& stop) {
  Condition condition = Condition::intact;
  for (const std::string& file : snapshot.files) {
    const std::optional<std::string> etag = linked_etag(snapshot.folder / file);
    if (etag && !file_matches(snapshot.folder / file, *etag, stop)) return Condition::damaged;
    if (!etag) condition = Condition::unknown;
  }
  return condition;
}

std::string known_voice_name(const std::filesystem::path& cache, const std::string& name) {
  if (const auto file = voice_file(name); file && find_whole(cache, voice_part(name, *file))) return name;
  const std::optional<Snapshot> index = find_whole(cache, voice_index_part());
  if (!index || examine(*index) == Condition::damaged) return name;
  const std::vector<PublishedVoice> voices = read_voice_index(index->folder / kVoiceIndexFile);
  const PublishedVoice* voice = find_voice(voices, name);
  return voice != nullptr ? voice->name : name;
}

}  // namespace kinevox
