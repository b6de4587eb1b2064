#pragma once

#include <string>
#include <string_view>

#include "text/language.h"

namespace kinevox {

// Writes numbers in words. English gets dates, times, money and units as well. In other languages, a number stays in
// digits if its words depend on the grammar around it.
std::string spell_numbers(std::string_view text, const Language& language);

}  // namespace kinevox
