// One connection to SQLite, for one thread at a time. Every failure is an Error: `disk_full`, or else `io`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kinevox {

// What was read is not what SQLite wrote. Other rows may still be sound.
class DamagedDatabase : public Error {
 public:
  using Error::Error;
};

// A value of another type is converted, and null is empty or 0.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::string text(int column) const;
  std::int64_t integer(int column) const;
  double real(int column) const;

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  using Value = std::variant<std::nullptr_t, std::int64_t, double, std::string_view>;

  // The file must exist. An empty one is a new database.
  explicit Database(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  // Any number of statements, with no parameters.
  void script(const std::string& sql);

  // One statement, with `values` for its parameters. `each` is given the rows.
  void run(std::string_view sql, const std::vector<Value>& values = {},
           const std::function<void(const Row&)>& each = {});

  // The first column of every row.
  std::vector<std::string> texts(std::string_view sql, const std::vector<Value>& values = {});

  // All of `change` happens, or none.
  void transaction(const std::function<void(Database&)>& change);

  // Moves the write-ahead log into the database if it can, so that later writes reuse the log's space.
  void checkpoint();

  // Closing would otherwise do a checkpoint, and so change a database that we refuse.
  void leave_as_found();

 private:
  void check(int result) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace kinevox
