#include "request/route.h"

#include <algorithm>

#include "base/wording.h"
#include "request/checks.h"

namespace kinevox {

void check_engine(std::string_view name) {
  if (name == "auto" || std::ranges::find(kEngines, name) != kEngines.end()) return;
  throw refusal("engine", fmt::format("There is no engine called '{}'.", printable(name)), "Use auto, torch or mlx.");
}

}  // namespace kinevox
