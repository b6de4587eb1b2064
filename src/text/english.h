#pragma once

#include <string>
#include <string_view>

namespace kinevox {

// Writes out English titles such as "Dr.", whose full stop would end the sentence in espeak-ng.
std::string expand_titles(std::string_view text);

}  // namespace kinevox
