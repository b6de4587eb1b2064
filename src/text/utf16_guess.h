// Recognising UTF-16 that has no byte-order mark.
#pragma once

#include <bit>
#include <optional>
#include <string_view>

namespace kinevox {

// The 16-bit unit number `index` of `bytes`.
char16_t utf16_unit(std::string_view bytes, std::size_t index, std::endian order);

// The order in which the start of `bytes` reads as ordinary writing, if there is one. Almost any bytes are well-formed
// UTF-16, so this goes by how usual the characters are.
std::optional<std::endian> guess_utf16_order(std::string_view bytes);

}  // namespace kinevox
