#include "jobs/ids.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <random>

#include "base/error.h"
#include "base/utc.h"

namespace kinevox {
namespace {

constexpr std::size_t kTimeDigits = 14;  // Microseconds.
constexpr std::size_t kRandomDigits = 8;
constexpr std::int64_t kLatest = (std::int64_t{1} << (4 * kTimeDigits)) - 1;

}  // namespace

std::string next_id(std::string_view prefix, std::string_view last) {
  std::int64_t time = 0;
  if (is_id(prefix, last)) std::from_chars(&last[prefix.size()], &last[prefix.size() + kTimeDigits], time, 16);
  time = std::min(std::max(time + 1, static_cast<std::int64_t>(unix_seconds() * 1e6)), kLatest);
  return fmt::format("{}{:0{}x}{:0{}x}", prefix, time, kTimeDigits, std::random_device()(), kRandomDigits);
}

bool is_id(std::string_view prefix, std::string_view text) {
  return text.size() == prefix.size() + kTimeDigits + kRandomDigits && text.starts_with(prefix) &&
         text.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos;
}

std::string sql_is_id(std::string_view prefix) {
  return fmt::format("length(id) = {} AND substr(id, {}) NOT GLOB '*[^0-9a-f]*'",
                     prefix.size() + kTimeDigits + kRandomDigits, prefix.size() + 1);
}

IdRange id_range(std::string_view prefix, const PageQuery& query) {
  if (query.limit < 1) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "limit",
                 .cause = fmt::format("A page cannot have {} items.", query.limit),
                 .remedy = "Ask for at least 1."});
  }
  if (query.after && !is_id(prefix, *query.after)) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "after",
                 .cause = "The cursor is not an id from this list.",
                 .remedy = "Give the id of the last item on the page before."});
  }
  IdRange range{.above = std::string(prefix), .below = fmt::format("{}g", prefix)};
  if (query.after) (query.newest_first ? range.below : range.above) = *query.after;
  return range;
}

}  // namespace kinevox
