#pragma once

#include <string_view>
#include <vector>

namespace kinevox {

// The runs between spaces, each with its punctuation. A script that is written without spaces is cut by ICU's
// dictionaries. The words are views of `text`, which is valid UTF-8.
std::vector<std::string_view> split_words(std::string_view text);

}  // namespace kinevox
