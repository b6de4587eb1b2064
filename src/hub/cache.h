// One repository in the Hugging Face cache, which other programs read and write too:
//
//   .locks/models--OWNER--NAME/ETAG.lock              held while a blob and its link are made
//   models--OWNER--NAME/blobs/ETAG                    content; appears only by rename
//                       blobs/ETAG.kinevox-ID.incomplete   our unfinished download; ID stands for the file's path
//                       refs/main                     a commit, with no newline
//                       snapshots/COMMIT/PATH         a relative link to a blob, or the content itself
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace kinevox {

class RepositoryCache {
 public:
  RepositoryCache(std::filesystem::path root, std::string_view repository);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path blob(std::string_view etag) const { return folder_ / "blobs" / etag; }
  std::filesystem::path snapshot(std::string_view commit) const { return folder_ / "snapshots" / commit; }
  std::filesystem::path partial(std::string_view etag, std::string_view file) const;

  // Every snapshot, whole or not: that of the commit `preferred`, that of the main branch, then the newest first.
  std::vector<std::filesystem::path> snapshots(std::string_view preferred = "") const;

  // Our unfinished downloads of `file`. Without one, those of every file and every program.
  std::vector<std::filesystem::path> partials(std::optional<std::string_view> file = std::nullopt) const;

  // What deleting the repository would free.
  std::int64_t bytes() const;

  // Makes the folders that a download into `commit` needs.
  void create(std::string_view commit) const;

  void set_main(std::string_view commit) const;

  // Takes a blob's lock, which lasts as long as the descriptor. If another process has it, calls `on_wait` first.
  Descriptor lock(std::string_view etag, const std::function<void()>& on_wait, const std::stop_token& stop = {}) const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
};

// The ids of the model repositories in the cache, sorted.
std::vector<std::string> cached_repositories(const std::filesystem::path& root);

// The etag that a snapshot's file links to. Nothing for a plain file.
std::optional<std::string> linked_etag(const std::filesystem::path& file);

// The files and links at any depth. None if there is no such folder.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder);

// 0 for a link, and for a file that is not there.
std::int64_t stored_bytes(const std::filesystem::path& file);

}  // namespace kinevox
