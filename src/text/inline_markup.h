#pragma once

#include <string>
#include <string_view>

namespace kinevox {

// The words of a part of a paragraph, without Markdown's emphasis, code marks, escapes and link addresses, and without
// HTML's tags and entities. Emphasis may have begun before it or end after it.
std::string strip_inline_markup(std::string_view text);

}  // namespace kinevox
