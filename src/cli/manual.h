#pragma once

#include <string>

namespace CLI {
class App;
}

namespace kinevox {

// The page kinevox(1), in roff, from the same declarations as `--help`. `kinevox --manual` prints it for installing.
std::string manual_page(const CLI::App& app);

}  // namespace kinevox
