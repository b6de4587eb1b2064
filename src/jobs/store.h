// The folder in which a server keeps its jobs and uploads, and the SQLite database in it. Thread-safe.
//
// Writers take turns, and a write is on the disk when it returns. Readers have their own connection, so they never wait
// for a writer.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/files.h"

namespace kinevox {

class Database;

class Store {
 public:
  // Makes or opens `home`/queue. Throws `conflict` if another server has it, and `io`, with nothing changed, if the
  // database is damaged or from a newer Kinevox.
  explicit Store(const std::filesystem::path& home);
  ~Store();

  const std::filesystem::path& folder() const { return folder_; }

  void read(const std::function<void(Database&)>& query) const;

  // One transaction. On a full disk it draws on a small reserve of space and runs `change` again, so that what was
  // accepted can still end and be deleted.
  void write(const std::function<void(Database&)>& change);

  // As write(), for taking on something new, which may not use the reserve.
  void write_new(const std::function<void(Database&)>& change);

 private:
  void keep_reserve();
  void with_reserve(const std::function<void()>& action);

  std::filesystem::path folder_;
  Descriptor lock_;
  std::unique_ptr<Database> writer_;
  std::unique_ptr<Database> reader_;
  std::mutex writing_;
  mutable std::mutex reading_;
};

}  // namespace kinevox
