#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace kinevox {

inline Error refusal(std::string field, std::string cause, std::string remedy) {
  return Error({.code = ErrorCode::invalid_request,
                .field = std::move(field),
                .cause = std::move(cause),
                .remedy = std::move(remedy)});
}

inline Error nothing_to_say() {
  return refusal("text", "The text has nothing that this voice can say.", "Give some words, in the voice's language.");
}

}  // namespace kinevox
