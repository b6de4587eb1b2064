// A rough guess at what a text is written in, good enough to choose a model. It is part of kinevox_text_encoding.
#pragma once

#include <string_view>

namespace kinevox {

enum class Script { latin, cyrillic, cjk, other };

// That of most of the letters. A text with none is Latin.
Script main_script(std::string_view text);

}  // namespace kinevox
