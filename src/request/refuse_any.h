// Refusing the first of several fields that a request should not have given.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "request/checks.h"

namespace kinevox {

// `fields` are names, each with whether the request gives it.
inline void refuse_any(std::initializer_list<std::pair<const char*, bool>> fields, std::string_view why,
                       std::string_view remedy = "Leave it out.") {
  for (const auto& [field, given] : fields) {
    if (given) throw refusal(field, std::string(why), std::string(remedy));
  }
}

}  // namespace kinevox
