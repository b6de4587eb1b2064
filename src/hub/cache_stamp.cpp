#include "hub/cache_stamp.h"

#include <algorithm>
#include <chrono>

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kCoarsestTick{2};

// The earliest time there is, for a path that leads nowhere.
fs::file_time_type time_of(const fs::path& path) {
  std::error_code absent;
  return fs::last_write_time(path, absent);
}

}  // namespace

CacheStamp::CacheStamp(const fs::path& root) : times_{{root, time_of(root)}} {
  const fs::file_time_type settled = fs::file_time_type::clock::now() - kCoarsestTick;
  std::error_code failure;
  fs::recursive_directory_iterator entry(
      root, fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied, failure);
  if (failure == std::errc::no_such_file_or_directory) failure.clear();
  for (; entry != fs::end(entry); entry.increment(failure)) {
    const fs::path& path = entry->path();
    std::error_code gone;
    // A repository may be a link to another disk. No other link is followed, nor are data sets and locks looked into.
    if (entry.depth() == 0 ? !path.filename().native().starts_with("models--") : entry->is_symlink(gone)) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory(gone) || path.native().ends_with(".incomplete") ||
               path.native().ends_with("/refs/main")) {
      times_.emplace_back(path, time_of(path));
    }
  }
  settled_ = !failure && std::ranges::all_of(times_, [&](const auto& known) { return known.second < settled; });
}

bool CacheStamp::is_current() const {
  return settled_ &&
         std::ranges::all_of(times_, [](const auto& known) { return time_of(known.first) == known.second; });
}

}  // namespace kinevox
