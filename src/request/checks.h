// What the validation of every kind of request shares.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace kinevox {

inline Error refusal(std::string field, std::string cause, std::string remedy) {
  return Error({.code = ErrorCode::invalid_request,
                .field = std::move(field),
                .cause = std::move(cause),
                .remedy = std::move(remedy)});
}

inline bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\n\v\f\r") == std::string_view::npos; }

// The comparison is written so that NaN fails it.
template <class T>
void check_range(std::string field, const std::optional<T>& value, T low, T high, std::string_view hint = "") {
  if (!value || (*value >= low && *value <= high)) return;
  throw refusal(std::move(field), fmt::format("{} is out of range.", *value),
                fmt::format("Use a number from {} to {}{}.", low, high, hint));
}

}  // namespace kinevox
