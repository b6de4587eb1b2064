#pragma once

#include "request/checks.h"

namespace kinevox {

inline Error nothing_to_say() {
  return refusal("text", "The text has nothing that this voice can say.", "Give some words, in the voice's language.");
}

}  // namespace kinevox
