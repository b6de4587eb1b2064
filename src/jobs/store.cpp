#include "jobs/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include "base/error.h"
#include "jobs/database.h"
#include "jobs/private_files.h"
#include "jobs/schema.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kReserveBytes = 2 << 20;  // Twice the write-ahead log.
constexpr std::int64_t kSliceBytes = 64 << 10;

constexpr const char* kWriterSettings = R"(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA wal_autocheckpoint = 256;
PRAGMA journal_size_limit = 2097152;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -128;
)";
constexpr const char* kReaderSettings = "PRAGMA query_only = ON; PRAGMA cache_size = -128;";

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

void commit(Database& database, const std::function<void(Database&)>& change) {
  if (fits([&] { database.transaction(change); })) return;
  database.checkpoint();
  database.transaction(change);
}

}  // namespace

Store::Store(const fs::path& home) : folder_(make_folder(home)), lock_(take_lock(folder_)) {
  with_reserve([this] { writer_ = open_writer(folder_ / "queue.db"); });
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
  with_reserve([&] { commit(*writer_, change); });
}

void Store::write_new(const std::function<void(Database&)>& change) {
  const std::lock_guard lock(writing_);
  keep_reserve();
  commit(*writer_, change);
}

void Store::keep_reserve() {
  const fs::path path = folder_ / "reserve";
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const std::size_t bytes = std::min<rlim_t>(kReserveBytes, limit.rlim_cur);
  const auto kept = static_cast<std::size_t>(size_of(path));
  if (kept >= bytes) return;
  std::string noise(bytes - kept, '\0');  // Zeros would take no space on a file system that compresses.
  std::ranges::generate(noise, std::minstd_rand(std::random_device()()));
  write_all(open_file(path, O_WRONLY | O_CREAT | O_APPEND, 0600).get(), noise, path.string());
}

// A slice at a time, since whatever filled the disk will take all that the action leaves.
void Store::with_reserve(const std::function<void()>& action) {
  const fs::path path = folder_ / "reserve";
  while (!fits(action)) {
    const std::int64_t kept = size_of(path);
    if (kept == 0 || ::truncate(path.c_str(), std::max<std::int64_t>(kept - kSliceBytes, 0)) != 0) return action();
  }
}

}  // namespace kinevox
