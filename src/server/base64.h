#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kinevox {

std::string to_base64(std::string_view bytes);

// Nothing unless it is base64 with its padding. Line breaks are allowed.
std::optional<std::string> from_base64(std::string_view text);

// The content of data:TYPE;base64,... Nothing for any other text.
std::optional<std::string> from_data_url(std::string_view url);

}  // namespace kinevox
