// The queue's tables, and the steps from each format of them to the next.
#pragma once

#include <span>
#include <string_view>

#include "jobs/database.h"

namespace kinevox {

// Step N is the SQL that turns format N into N + 1, and format 0 is an empty database.
std::span<const std::string_view> queue_schema();

// The format, which is SQLite's user_version. Throws `io` if `steps` do not reach it.
std::size_t known_format(Database& database, std::span<const std::string_view> steps);

// Brings the database to the last format, in one transaction.
void migrate(Database& database, std::span<const std::string_view> steps);

}  // namespace kinevox
