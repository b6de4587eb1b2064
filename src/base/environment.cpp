#include "base/environment.h"

#include <cstdlib>

#include "base/error.h"
#include "base/platform.h"

namespace kinevox {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::filesystem::path data_folder() {
  if (const auto own = environment_variable("KINEVOX_HOME")) return *own;
  if (const auto data = environment_variable("XDG_DATA_HOME")) return std::filesystem::path(*data) / "kinevox";
  if (const auto home = environment_variable("HOME"))
    return std::filesystem::path(*home) / platform::data_folder_in_home() / "kinevox";
  throw Error(
      {.code = ErrorCode::io, .cause = "There is no home folder to keep data in.", .remedy = "Set KINEVOX_HOME."});
}

std::filesystem::path executable_folder() { return platform::executable_path().parent_path(); }

}  // namespace kinevox
