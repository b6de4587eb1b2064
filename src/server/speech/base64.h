#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kinevox::speech {

std::string to_base64(std::string_view bytes);

// Nothing unless it is base64 with its padding. Line breaks are allowed.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace kinevox::speech
