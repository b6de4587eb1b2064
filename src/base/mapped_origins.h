// Which file a mapped address shows. Reading that file costs less than touching a page for the first time, so a copy
// that passes over its bytes only once asks here. Any thread may.
#pragma once

#include <cstdint>
#include <optional>

#include "base/files.h"

namespace kinevox {

struct MappedOrigin {
  int descriptor;  // Open for as long as the address is mapped.
  std::int64_t offset;
};

// Nothing unless `address` is in a MappedFile.
std::optional<MappedOrigin> origin_of(const void* address);

// For MappedFile.
void remember_origin(std::span<const std::byte> mapping, Descriptor file);
void forget_origin(std::span<const std::byte> mapping);

}  // namespace kinevox
