#include "hub/download.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "base/platform.h"
#include "hub/cache.h"
#include "hub/hash.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

// One file, and its places in the cache.
struct Item {
  Item(const RemoteFile& remote, const fs::path& root)
      : file(remote),
        cache(root, file.repository),
        blob(cache.blob(file.etag)),
        partial(cache.partial(file.etag, file.path)),
        pointer(cache.snapshot(file.commit) / file.path) {}

  std::int64_t resumable_bytes() const {
    const std::int64_t bytes = stored_bytes(partial);
    return bytes <= file.size ? bytes : 0;
  }

  RemoteFile file;
  RepositoryCache cache;
  fs::path blob, partial, pointer;
  bool reusable = false;     // Another snapshot brought the blob.
  std::int64_t counted = 0;  // This file's share of DownloadProgress::done.
};

void check_space(fs::path folder, const std::string& name, std::int64_t needed) {
  std::error_code error;
  while (!fs::exists(folder, error) && folder.has_relative_path()) folder = folder.parent_path();
  const fs::space_info space = fs::space(folder, error);
  if (error || space.capacity == 0) return;  // Some network file systems do not say.
  if (std::cmp_less_equal(needed, space.available)) return;
  throw Error(
      {.code = ErrorCode::disk_full,
       .cause = fmt::format("{} needs {} more of disk space, but {} has only {} free.", name, format_bytes(needed),
                            folder.string(), format_bytes(static_cast<std::int64_t>(space.available))),
       .remedy = "Free some space (see `kinevox list` and `kinevox rm`), or set HF_HUB_CACHE to a folder on a "
                 "larger disk."});
}

// Makes the snapshot's file from the blob. Without links, a blob that no other snapshot can be using is moved there.
void link(const Item& item, bool symlinks, bool new_blob) {
  fs::create_directories(item.pointer.parent_path());
  fs::remove(item.pointer);
  if (symlinks) {
    std::error_code unsupported;
    fs::create_symlink(item.blob.lexically_relative(item.pointer.parent_path()), item.pointer, unsupported);
    if (!unsupported) return;
  }
  if (!new_blob) fs::copy_file(item.blob, item.partial, fs::copy_options::overwrite_existing);
  fs::rename(new_blob ? item.blob : item.partial, item.pointer);
}

class Download {
 public:
  Download(HttpClient& http, const HubEvents& events, const std::string& name)
      : http_(http), events_(events), progress_{.name = name} {}

  DownloadResult run(const std::vector<RemoteFile>& files, const std::vector<std::string>& terms) {
    DownloadResult result;
    std::vector<Item> items;
    for (const RemoteFile& file : files) {
      Item item(file, http_.settings().cache);
      if (is_right(item, item.pointer)) continue;
      if (fs::exists(item.pointer)) {
        events_.notice(fmt::format("{} is damaged; fetching it again.", item.pointer.string()));
        result.repaired.push_back(file.path);
      }
      item.reusable = is_right(item, item.blob);
      if (!item.reusable) {
        item.counted = item.resumable_bytes();
        progress_.total += file.size;
        progress_.done += item.counted;
      }
      items.push_back(std::move(item));
    }
    if (progress_.total > 0 && !terms.empty()) {
      events_.notice(fmt::format("{} needs a download of {}, into {}.", progress_.name,
                                 format_bytes(progress_.total - progress_.done), http_.settings().cache.string()));
      for (const std::string& text : terms) events_.notice(text);
    }
    check_space(http_.settings().cache, progress_.name, progress_.total - progress_.done);

    for (const Item& item : items) item.cache.create(item.file.commit);
    report();
    for (Item& item : items) place(item);
    progress_.finished = true;
    report();
    result.received = progress_.received;
    return result;
  }

 private:
  bool is_right(const Item& item, const fs::path& path) const {
    std::error_code absent;
    return std::cmp_equal(fs::file_size(path, absent), item.file.size) &&
           file_matches(path, item.file.etag, events_.stop);
  }

  void report() const {
    if (progress_.total > 0) events_.progress(progress_);
  }

  void count(Item& item, std::int64_t bytes) {
    progress_.done += bytes - std::exchange(item.counted, bytes);
    report();
  }

  void place(Item& item) {
    const auto on_wait = [&] {
      events_.notice(fmt::format("Waiting for another process that is downloading {}.", item.file.path));
    };
    const Descriptor lock = item.cache.lock(item.file.etag, on_wait, events_.stop);
    // Another process may have done the work since we looked.
    if (!is_right(item, item.pointer)) {
      const bool new_blob = !fs::exists(item.blob);
      if (new_blob || !(item.reusable || is_right(item, item.blob))) fetch(item);
      link(item, http_.settings().symlinks, new_blob);
    }
    if (!item.reusable) count(item, item.file.size);
  }

  void fetch(Item& item) {
    const std::string name = item.partial.string();
    const Descriptor output = open_file(item.partial, O_WRONLY | O_CREAT | O_APPEND);
    const auto append = [&](std::string_view bytes) {
      write_all(output.get(), bytes, name);
      progress_.received += std::ssize(bytes);
      count(item, item.counted + std::ssize(bytes));
    };
    const auto truncate = [&](std::int64_t size) {
      if (::ftruncate(output.get(), size) != 0) throw io_error("write", name);
      count(item, size);
    };

    for (std::int64_t kept = item.resumable_bytes();; kept = 0) {
      truncate(kept);
      receive(http_, item.file, {.have = kept, .append = append, .clear = [&] { truncate(0); }});
      if (is_right(item, item.partial)) break;
      if (kept == 0) {
        fs::remove(item.partial);
        throw wrong_hash(item.file);
      }
      events_.notice(fmt::format("What an earlier run left of {} was damaged; starting it again.", item.file.path));
    }
    if (!platform::flush_to_disk(output)) throw io_error("write", name);
    fs::rename(item.partial, item.blob);
  }

  HttpClient& http_;
  const HubEvents& events_;
  DownloadProgress progress_;
};

}  // namespace

DownloadResult download(HttpClient& http, const HubEvents& events, const std::string& name,
                        const std::vector<RemoteFile>& files, const std::vector<std::string>& terms) {
  return Download(http, events, name).run(files, terms);
}

}  // namespace kinevox
