#include "jobs/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>
#include <utility>

#include "jobs/private_files.h"

namespace kinevox {
namespace {

constexpr int kBusyMilliseconds = 5000;  // Only another program, such as a backup, keeps us waiting.

struct Binder {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
};

}  // namespace

std::string Row::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_, column));
}

std::int64_t Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }

double Row::real(int column) const { return sqlite3_column_double(statement_, column); }

Database::Database(std::filesystem::path path) : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(path_.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  connection_.reset(connection);
  check(result);
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
}

void Database::script(const std::string& sql) {
  errno = 0;
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::run(std::string_view sql, const std::vector<Value>& values,
                   const std::function<void(const Row&)>& each) {
  errno = 0;
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const Value& value : values) check(std::visit(Binder{statement, ++index}, value));
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    if (each) each(Row(statement));
  }
  check(result);
}

std::vector<std::string> Database::texts(std::string_view sql, const std::vector<Value>& values) {
  std::vector<std::string> texts;
  run(sql, values, [&](const Row& row) { texts.push_back(row.text(0)); });
  return texts;
}

void Database::transaction(const std::function<void(Database&)>& change) {
  script("BEGIN IMMEDIATE");
  try {
    change(*this);
    script("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);  // Fails if SQLite has done it already.
    throw;
  }
}

void Database::checkpoint() {
  sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_RESTART, nullptr, nullptr);
}

void Database::leave_as_found() {
  if (size_of(path_.string() + "-wal") == 0) return;  // Closing then only removes the empty log that we made.
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  // SQLite calls a quota or a limit on a file's size an I/O error, and does not keep the errno of a failed commit.
  const bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  if (result == SQLITE_FULL || (no_room && (result == SQLITE_IOERR || result == SQLITE_CANTOPEN))) {
    throw Error({.code = ErrorCode::disk_full,
                 .cause = fmt::format("There is no space left for the queue's database, {}.", path_.string()),
                 .remedy = "Free some disk space, or delete old jobs, and try again."});
  }
  const std::string cause =
      fmt::format("Cannot use the queue's database, {}: {}.", path_.string(), sqlite3_errmsg(connection_.get()));
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
    throw DamagedDatabase({.code = ErrorCode::io,
                           .cause = cause,
                           .remedy = "Restore it from a backup, or move its folder away to start with an empty queue; "
                                     "the finished files are in that folder's results/."});
  }
  throw Error({.code = ErrorCode::io,
               .cause = cause,
               .remedy = "Check its disk and permissions, and that no other program has it open."});
}

}  // namespace kinevox
