#include "request/route.h"

#include <algorithm>

#include "base/wording.h"
#include "request/checks.h"
#include "request/cloud.h"

namespace kinevox {

void check_engine(std::string_view name) {
  if (name == "auto" || std::ranges::find(kEngines, name) != kEngines.end()) return;
  if (name == kCloud) {
    throw refusal("engine", "The LTX cloud is only for a video, a retake or an extension that names it.",
                  "Use auto, torch or mlx.");
  }
  throw refusal("engine", fmt::format("There is no engine called '{}'.", printable(name)), "Use auto, torch or mlx.");
}

}  // namespace kinevox
