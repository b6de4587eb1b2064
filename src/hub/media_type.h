#pragma once

#include <string_view>

namespace kinevox {

// Of a photo, a clip or a recording, by its first bytes: a name may mislead, and an upload has none.
std::string_view media_type_of(std::string_view content);

}  // namespace kinevox
