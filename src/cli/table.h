#pragma once

#include <string>
#include <vector>

namespace kinevox {

using TableRow = std::vector<std::string>;

// In columns, with no final newline.
std::string format_table(const std::vector<TableRow>& rows);

}  // namespace kinevox
