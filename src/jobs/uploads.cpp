#include "jobs/uploads.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.h"
#include "base/utc.h"
#include "jobs/database.h"
#include "jobs/ids.h"
#include "jobs/private_files.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "file_";
constexpr std::string_view kSelect = "SELECT id, name, purpose, temporary, bytes, created_at FROM uploads";

Upload read_upload(const Row& row) {
  return {.id = row.text(0),
          .label = {.name = row.text(1), .purpose = row.text(2), .temporary = row.integer(3) != 0},
          .bytes = row.integer(4),
          .created_at = row.real(5)};
}

Error no_such_upload(const std::string& id) {
  return Error({.code = ErrorCode::not_found,
                .cause = is_id(kPrefix, id) ? fmt::format("There is no upload {}.", id) : "That is not an upload's id.",
                .remedy = "Upload the file, and use the id in the answer."});
}

}  // namespace

Uploads::Uploads(Store& store) : store_(store), folder_(private_folder(store.folder() / "uploads")) {
  std::error_code ignored;
  fs::remove_all(spool_folder(), ignored);
  private_folder(spool_folder());
  const IdRange all = id_range(kPrefix, {});
  store_.read([&](Database& database) {
    last_id_ = database.texts("SELECT max(id) FROM uploads WHERE id < ?", {all.below}).at(0);
  });
}

fs::path Uploads::spool_folder() const { return store_.folder() / "spool"; }

Upload Uploads::adopt(const fs::path& spooled, const UploadLabel& label) {
  if (::chmod(spooled.c_str(), 0600) != 0) throw io_error("keep", spooled.string());
  sync_to_disk(spooled);
  return enter(spooled, label);
}

Upload Uploads::refer(const fs::path& file) {
  const fs::path spooled = spool_folder() / next_id("link_", "");
  if (::symlink(fs::absolute(file).c_str(), spooled.c_str()) != 0) throw io_error("write", folder_.string());
  return enter(spooled, {.name = file.filename().string(), .temporary = true});
}

Upload Uploads::enter(const fs::path& spooled, const UploadLabel& label) {
  const std::int64_t bytes = size_of(spooled);

  const std::lock_guard lock(mutex_);
  last_id_ = next_id(kPrefix, last_id_);
  Upload upload{.id = last_id_, .label = label, .bytes = bytes, .created_at = unix_seconds()};
  insert(spooled, upload);
  return upload;
}

void Uploads::hold_copy(const std::string& id, const fs::path& spooled) {
  const std::lock_guard lock(mutex_);
  if (!find(id)) {
    insert(spooled, {.id = id, .label = {.temporary = true}, .bytes = size_of(spooled), .created_at = unix_seconds()});
  }
  ++holds_[id];
}

void Uploads::insert(const fs::path& spooled, const Upload& upload) {
  const UploadLabel& label = upload.label;
  try {
    if (std::rename(spooled.c_str(), path(upload.id).c_str()) != 0) throw io_error("write", folder_.string());
    sync_to_disk(folder_);
    store_.write_new([&](Database& database) {
      database.run(
          "INSERT INTO uploads (id, name, purpose, temporary, bytes, created_at) VALUES (?, ?, ?, ?, ?, ?)",
          {upload.id, label.name, label.purpose, std::int64_t{label.temporary}, upload.bytes, upload.created_at});
    });
  } catch (const Error&) {
    delete_file(path(upload.id));
    throw;
  }
}

Upload Uploads::link(const fs::path& file) {
  const fs::path spooled = spool_folder() / next_id("link_", "");
  std::error_code failure;
  fs::create_hard_link(file, spooled, failure);
  if (failure) fs::copy_file(file, spooled, failure);
  try {
    if (failure == std::errc::no_such_file_or_directory) {
      throw Error(
          {.code = ErrorCode::not_found, .cause = "That job's file has been deleted.", .remedy = "Use another."});
    }
    errno = failure.value();
    if (failure) throw io_error("write", folder_.string());
    return adopt(spooled, {.name = file.filename().string(), .temporary = true});
  } catch (const Error&) {
    fs::remove(spooled, failure);
    throw;
  }
}

std::optional<Upload> Uploads::find(const std::string& id) const {
  std::optional<Upload> upload;
  store_.read([&](Database& database) {
    database.run(fmt::format("{} WHERE id = ?", kSelect), {id}, [&](const Row& row) { upload = read_upload(row); });
  });
  return upload;
}

Page<Upload> Uploads::list(const PageQuery& query) const {
  const IdRange range = id_range(kPrefix, query);
  const std::string sql = fmt::format("{} WHERE temporary = 0 AND id > ? AND id < ? AND {} ORDER BY id {} LIMIT ? + 1",
                                      kSelect, sql_is_id(kPrefix), query.newest_first ? "DESC" : "ASC");
  Page<Upload> page;
  store_.read([&](Database& database) {
    database.run(sql, {range.above, range.below, std::int64_t{query.limit}},
                 [&](const Row& row) { page.items.push_back(read_upload(row)); });
  });
  page.has_more = std::ssize(page.items) > query.limit;
  if (page.has_more) page.items.pop_back();
  return page;
}

fs::path Uploads::path(const std::string& id) const {
  if (!is_id(kPrefix, id)) throw no_such_upload(id);
  return folder_ / id;
}

bool Uploads::remove(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (!find(id)) return false;
  purge(id);
  return true;
}

void Uploads::hold(const std::vector<std::string>& ids) {
  const std::lock_guard lock(mutex_);
  for (const std::string& id : ids) {
    if (!find(id)) throw no_such_upload(id);
  }
  for (const std::string& id : ids) ++holds_[id];
}

void Uploads::hold_again(const std::vector<std::string>& ids) {
  const std::lock_guard lock(mutex_);
  for (const std::string& id : ids) ++holds_[id];
}

void Uploads::release(const std::vector<std::string>& ids) {
  const std::lock_guard lock(mutex_);
  for (const std::string& id : ids) {
    const auto hold = holds_.find(id);
    if (hold == holds_.end() || --hold->second > 0) continue;
    holds_.erase(hold);
    try {
      if (const std::optional<Upload> upload = find(id); !upload || upload->label.temporary) purge(id);
    } catch (const std::exception&) {
      may_have_strays_ = true;
    }
  }
}

void Uploads::sweep(double kept_before, double temporary_before, const std::stop_token& stop) {
  std::vector<std::string> old;
  store_.read([&](Database& database) {
    old = database.texts(
        "SELECT id FROM uploads WHERE temporary = 0 AND created_at < ?1 UNION ALL "
        "SELECT id FROM uploads WHERE temporary = 1 AND created_at < ?2",
        {kept_before, temporary_before});
  });
  for (const std::string& id : old) {
    if (stop.stop_requested()) return;
    const std::lock_guard lock(mutex_);
    if (!holds_.contains(id)) purge(id);
  }
  if (!may_have_strays_.exchange(false)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (stop.stop_requested()) return;
    const std::string id = entry.path().filename().string();
    if (!is_id(kPrefix, id) || find(id)) continue;
    const std::lock_guard lock(mutex_);  // It may be on its way in.
    if (!holds_.contains(id) && !find(id)) delete_file(entry.path());
  }
}

// The row goes first: a crash then leaves a stray file, and never an upload with no content.
void Uploads::purge(const std::string& id) {
  store_.write([&](Database& database) { database.run("DELETE FROM uploads WHERE id = ?", {id}); });
  if (is_id(kPrefix, id) && !holds_.contains(id)) delete_file(path(id));
}

}  // namespace kinevox
