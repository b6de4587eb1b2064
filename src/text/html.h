// The HTML that turns up inside Markdown.
#pragma once

#include <string>
#include <string_view>

namespace kinevox {

// What "&amp;", "&#233;" or the like stands for. An unknown one comes back as it is.
std::string decode_entity(std::string_view entity);

// What is said for `tag`: nothing, a space or an image's description. What only looks like HTML, as "<int>" and
// "<b and c>" do, comes back as it is.
std::string_view text_of_tag(std::string_view tag);

}  // namespace kinevox
