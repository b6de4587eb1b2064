#include "pipelines/ltx/embeddings_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "base/environment.h"
#include "base/error.h"
#include "base/output_file.h"

namespace kinevox::ltx {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 40;  // Of 25 MB each.

// An entry holds its whole key, so two that share a hash only displace each other.
fs::path entry_for(const std::string& encoder, const std::string& prompt) {
  return data_folder() / "embeddings" / fmt::format("{:016x}.safetensors", std::hash<std::string>()(encoder + prompt));
}

}  // namespace

std::optional<Embeddings> find_cached(const std::string& encoder, const std::string& prompt) {
  try {
    const fs::path file = entry_for(encoder, prompt);
    Embeddings found = read_embeddings(file);
    if (found.encoder != encoder || found.prompt != prompt) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(file, fs::file_time_type::clock::now(), read_only);
    return found;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void add_to_cache(const Embeddings& embeddings) {
  const fs::path path = entry_for(embeddings.encoder, embeddings.prompt);
  fs::create_directories(path.parent_path());
  std::error_code no_modes;  // An entry holds its prompt, so it is private wherever the file system allows.
  fs::permissions(path.parent_path(), fs::perms::owner_all, no_modes);
  OutputFile file(path);
  ::fchmod(file.descriptor(), 0600);
  write_embeddings(embeddings, file.descriptor(), path.string());
  file.commit();

  std::error_code gone;  // Another process may be doing the same.
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path())) {
    if (entry.path().extension() == path.extension()) entries.emplace_back(entry.last_write_time(gone), entry.path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::size_t i = kMostEntries; i < entries.size(); ++i) fs::remove(entries[i].second, gone);
}

}  // namespace kinevox::ltx
