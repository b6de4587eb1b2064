#include "hub/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "hub/hash.h"
#include "hub/stop.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "models--";
constexpr std::chrono::milliseconds kLockInterval{50};  // A wait inside flock could not be stopped.

// Tells backup programs to skip the cache.
constexpr std::string_view kCacheTag =
    "Signature: 8a477f597d28d172789f06886806bc55\n"
    "# This folder holds downloads that can be fetched again. See https://bford.info/cachedir/\n";

std::string partial_suffix(std::string_view file) { return fmt::format(".kinevox-{}.incomplete", short_hash(file)); }

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw Error({.code = ErrorCode::io,
               .cause = fmt::format("Cannot create {}: {}.", folder.string(), error.message()),
               .remedy = "Make the model cache writable, or set HF_HUB_CACHE to another folder."});
}

// The draft is made in `scratch`, since other clients take every file in refs/ for a branch.
void replace_file(const fs::path& file, std::string_view content, const fs::path& scratch) {
  static std::atomic<unsigned> drafts = 0;
  const fs::path draft = scratch / fmt::format("{}.{}.{}.tmp", file.filename().string(), ::getpid(), drafts++);
  write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(), content, draft.string());
  fs::rename(draft, file);
}

// Whether the lock was taken. A file system that has no locks counts as giving it: the hash still guards the blob.
bool try_lock(const Descriptor& file) { return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

}  // namespace

RepositoryCache::RepositoryCache(fs::path root, std::string_view repository) : root_(std::move(root)) {
  std::string name(kPrefix);
  for (const char c : repository) name += c == '/' ? "--" : std::string(1, c);
  folder_ = root_ / name;
}

fs::path RepositoryCache::partial(std::string_view etag, std::string_view file) const {
  return blob(std::string(etag) + partial_suffix(file));
}

std::vector<fs::path> RepositoryCache::snapshots(std::string_view preferred) const {
  std::vector<fs::path> found = entries_of(folder_ / "snapshots");
  std::erase_if(found, [](const fs::path& path) { return !is_commit(path.filename().string()); });
  const fs::path reference = folder_ / "refs" / "main";
  const std::string main = found.size() > 1 && ::access(reference.c_str(), R_OK) == 0 ? read_file(reference) : "";
  std::ranges::sort(found, std::greater{}, [&](const fs::path& path) {
    const std::string commit = path.filename().string();
    std::error_code gone;
    return std::tuple(commit == preferred, commit == main, fs::last_write_time(path, gone), commit);
  });
  return found;
}

std::vector<fs::path> RepositoryCache::partials(std::optional<std::string_view> file) const {
  std::vector<fs::path> found = entries_of(folder_ / "blobs");
  std::erase_if(found, [&](const fs::path& path) {
    return !path.native().ends_with(".incomplete") || (file && !path.native().ends_with(partial_suffix(*file)));
  });
  return found;
}

// A directory's entries say which are links, so only content is measured. One may go while it is counted.
std::int64_t RepositoryCache::bytes() const {
  std::int64_t bytes = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(folder_, gone), end; entry != end; entry.increment(gone)) {
    if (!entry->is_symlink(gone) && !entry->is_directory(gone)) bytes += stored_bytes(entry->path());
  }
  return bytes;
}

void RepositoryCache::create(std::string_view commit) const {
  make_folder(folder_ / "blobs");
  make_folder(snapshot(commit));
  if (const fs::path tag = root_ / "CACHEDIR.TAG"; !fs::exists(tag) && ::access(root_.c_str(), W_OK) == 0) {
    replace_file(tag, kCacheTag, root_);
  }
}

void RepositoryCache::set_main(std::string_view commit) const {
  make_folder(folder_ / "refs");
  replace_file(folder_ / "refs" / "main", commit, folder_);
}

Descriptor RepositoryCache::lock(std::string_view etag, const std::function<void()>& on_wait,
                                 const std::stop_token& stop) const {
  const fs::path path = root_ / ".locks" / folder_.filename() / fmt::format("{}.lock", etag);
  while (true) {
    make_folder(path.parent_path());
    Descriptor file = open_file(path, O_RDWR | O_CREAT, 0664);
    ::fchmod(file.get(), 0664);  // Whatever the umask, for a cache that a group shares. Only its owner can.
    if (!try_lock(file)) {
      on_wait();
      while (!try_lock(file)) sleep_unless_stopped(kLockInterval, stop);
    }
    // Some clients delete the file as they let go, and a lock on a deleted file keeps nobody out.
    struct stat status {};
    if (::fstat(file.get(), &status) != 0 || status.st_nlink > 0) return file;
  }
}

std::vector<std::string> cached_repositories(const fs::path& root) {
  std::vector<std::string> repositories;
  for (const fs::path& folder : entries_of(root)) {
    std::string name = folder.filename().string();
    if (!name.starts_with(kPrefix)) continue;
    name.erase(0, kPrefix.size());
    if (const std::size_t cut = name.find("--"); cut != std::string::npos) name.replace(cut, 2, "/");
    repositories.push_back(std::move(name));
  }
  std::ranges::sort(repositories);
  return repositories;
}

std::optional<std::string> linked_etag(const fs::path& file) {
  std::error_code not_a_link;
  std::string name = fs::read_symlink(file, not_a_link).filename().string();
  return is_etag(name) ? std::optional(std::move(name)) : std::nullopt;
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::path& child : entries_of(folder)) {
    std::error_code gone;
    if (fs::is_directory(fs::symlink_status(child, gone))) {
      std::ranges::move(files_under(child), std::back_inserter(files));
    } else {
      files.push_back(child);
    }
  }
  return files;
}

std::int64_t stored_bytes(const fs::path& file) {
  struct stat status {};
  return ::lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

}  // namespace kinevox
