// What the tests of plans and routing describe a machine with.
#pragma once

#include <cstdint>
#include <filesystem>

#include "request/placement.h"

namespace kinevox {

inline constexpr std::int64_t kGiB = 1 << 30;
inline constexpr Device kGpu{.kind = Device::Kind::cuda};
inline const std::filesystem::path kTiny = "build/tests/models";

}  // namespace kinevox
