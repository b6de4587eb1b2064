#include "jobs/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "jobs/database.h"
#include "jobs/private_files.h"
#include "jobs/schema.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kReserveBytes = 2 << 20;  // Twice the write-ahead log.

constexpr const char* kWriterSettings = R"(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA wal_autocheckpoint = 256;
PRAGMA journal_size_limit = 2097152;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -512;
)";
constexpr const char* kReaderSettings = "PRAGMA query_only = ON; PRAGMA cache_size = -512;";

fs::path make_folder(const fs::path& home) {
  std::error_code failure;
  fs::create_directories(home, failure);
  errno = failure.value();
  if (failure) throw io_error("make", home.string());
  return private_folder(fs::absolute(home) / "queue");
}

Descriptor take_lock(const fs::path& folder) {
  Descriptor lock = open_file(folder / "lock", O_RDWR | O_CREAT, 0600);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw io_error("lock", folder.string());
  throw Error({.code = ErrorCode::conflict,
               .cause = fmt::format("Another Kinevox server is using {}.", folder.string()),
               .remedy = "Stop that one, or set KINEVOX_HOME to another folder."});
}

// Under another name it needs no journal, and so only one sync.
void create_database(const fs::path& path) {
  const fs::path draft = path.string() + ".new";
  new_private_file(draft);  // SQLite gives its other files the mode of this one.
  {
    Database database(draft);
    database.script("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
    migrate(database, queue_schema());
    database.script("PRAGMA journal_mode = WAL");
  }
  sync_to_disk(draft);
  for (const char* suffix : {"-wal", "-shm"}) delete_file(path.string() + suffix);  // Of one that was moved away.
  fs::rename(draft, path);
}

std::unique_ptr<Database> open_writer(const fs::path& path) {
  if (!fs::exists(path)) create_database(path);
  auto database = std::make_unique<Database>(path);
  try {
    known_format(*database, queue_schema());
  } catch (const Error&) {
    database->leave_as_found();
    throw;
  }
  database->script(kWriterSettings);
  migrate(*database, queue_schema());
  return database;
}

// False, in place of the error, if the disk is full.
bool fits(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::disk_full) throw;
    return false;
  }
}

}  // namespace

Store::Store(const fs::path& home) : folder_(make_folder(home)), lock_(take_lock(folder_)) {
  const auto open = [this] { writer_ = open_writer(folder_ / "queue.db"); };
  if (!fits(open)) {
    give_up_reserve();
    open();
  }
  reader_ = std::make_unique<Database>(writer_->path());
  reader_->script(kReaderSettings);
}

Store::~Store() = default;

void Store::read(const std::function<void(Database&)>& query) const {
  const std::lock_guard lock(reading_);
  query(*reader_);
}

void Store::write(const std::function<void(Database&)>& change) {
  const std::lock_guard lock(writing_);
  if (fits([&] { writer_->transaction(change); })) return;
  give_up_reserve();
  writer_->checkpoint();
  writer_->transaction(change);
}

void Store::write_new(const std::function<void(Database&)>& change) {
  const std::lock_guard lock(writing_);
  keep_reserve();
  if (fits([&] { writer_->transaction(change); })) return;
  writer_->checkpoint();
  writer_->transaction(change);
}

void Store::keep_reserve() {
  const fs::path path = folder_ / "reserve";
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const std::size_t bytes = std::min<rlim_t>(kReserveBytes, limit.rlim_cur);
  if (std::cmp_greater_equal(size_of(path), bytes)) return;

  std::string noise(bytes, '\0');  // Zeros would take no space on a file system that compresses.
  std::ranges::generate(noise, std::minstd_rand(std::random_device()()));
  try {
    write_all(new_private_file(path).get(), noise, path.string());
  } catch (const Error&) {
    give_up_reserve();
    throw;
  }
}

void Store::give_up_reserve() { delete_file(folder_ / "reserve"); }

}  // namespace kinevox
