// Pieces of messages about models.
#pragma once

#include <cstdint>
#include <string>

#include "base/wording.h"

namespace kinevox {

// In decimal units, as the hub shows sizes: "4.97 kB", "63.5 MB", "114 MB".
std::string format_bytes(std::int64_t bytes);

}  // namespace kinevox
