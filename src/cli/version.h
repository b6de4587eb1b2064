#pragma once

#include <string>

namespace kinevox {

// What `--version` prints: the release and its commit, then a line for each engine that it was built with.
std::string version_text();

}  // namespace kinevox
