#pragma once

#include <string>
#include <string_view>

namespace kinevox {

// Writes out what espeak-ng misreads in English: a title's full stop ends its sentence there, and "$25" is "dollar
// twenty-five". Numbers stay in digits, which it reads well.
std::string expand_english(std::string_view text);

}  // namespace kinevox
