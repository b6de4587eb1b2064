// The files of web/, which the build puts in the program.
#pragma once

#include <map>
#include <string_view>

namespace kinevox::studio {

// By their paths under web/.
const std::map<std::string_view, std::string_view>& files();

}  // namespace kinevox::studio
