// Pieces of messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// Of ASCII letters.
std::string lower_case(std::string_view text);

// Whether they differ only in the case of such letters.
bool same_name(std::string_view a, std::string_view b);

// "Did you mean A, B or C? ", of the names nearest to `typed`. Empty if none is near.
std::string suggest(std::string_view typed, const std::vector<std::string>& names);

// A server's text, made fit for one line of a terminal.
std::string printable(std::string_view text);

}  // namespace kinevox
