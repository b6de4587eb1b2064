#pragma once

#include <filesystem>
#include <utility>
#include <vector>

namespace kinevox {

// Tells cheaply whether any process has changed the cache. A file comes and goes by its folder, so the times of the
// folders say so, with those of the few files that are written in place: branches and unfinished downloads.
class CacheStamp {
 public:
  explicit CacheStamp(const std::filesystem::path& root);

  // Always false if the cache had only just changed, since a file system's clock may not tell the next change apart.
  bool is_current() const;

 private:
  std::vector<std::pair<std::filesystem::path, std::filesystem::file_time_type>> times_;
  bool settled_ = false;
};

}  // namespace kinevox
