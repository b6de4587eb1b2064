#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace kinevox {

// The value of an environment variable. An empty one counts as unset.
std::optional<std::string> environment_variable(const char* name);

// Where Kinevox keeps its own data: KINEVOX_HOME, or else `kinevox` in the platform's data folder. It may not exist
// yet.
std::filesystem::path data_folder();

// The folder of the running program, from which its workers and modules are found.
std::filesystem::path executable_folder();

}  // namespace kinevox
