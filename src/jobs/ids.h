// The ids of stored things: a prefix, the time and a random part, in hexadecimal. They sort in the order of creation,
// and are safe as file names.
#pragma once

#include <string>
#include <string_view>

#include "jobs/page.h"

namespace kinevox {

// It sorts after `last`, whatever the clock has done.
std::string next_id(std::string_view prefix, std::string_view last);

bool is_id(std::string_view prefix, std::string_view text);

// The same test of a column `id`, so that a damaged one never becomes a cursor.
std::string sql_is_id(std::string_view prefix);

// A page's ids lie strictly between these.
struct IdRange {
  std::string above;
  std::string below;
};

// Throws `invalid_request` for a cursor that is not such an id, or a limit below 1.
IdRange id_range(std::string_view prefix, const PageQuery& query);

}  // namespace kinevox
