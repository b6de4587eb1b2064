// One run: a fresh server makes one clip, unloads the model and is checked.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "cli/qualify/known_runs.h"

namespace kinevox {

struct Trial {
  VideoRequest request;  // With its model, as the user names it, its size and its frames.
  std::optional<std::filesystem::path> lease_file;
  std::optional<std::filesystem::path> keep_as;  // A path, to which each kept file adds its extension.
  const KnownRun* known = nullptr;               // For the report, if the run is on its engine.

  ClipSize size() const { return {request.size.value(), request.frames.value()}; }
};

// Gives the run's part of the report, which docs/qualify.md describes. What goes wrong is a failed check in it.
nlohmann::ordered_json run_trial(const Trial& trial);

}  // namespace kinevox
