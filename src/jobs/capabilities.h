// What this machine would do with each kind of request, for those who ask before they submit one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/diagnosis.h"
#include "jobs/runtime.h"

namespace kinevox {

struct CapabilityRoute {
  std::string capability;  // Such as speech, voice_cloning, text_to_video, retake or image.
  std::string model;       // That of a request which names none; for guided_video, one to name.
  bool on_disk = false;
  std::optional<Route> route;
  std::string obstacle;  // If there is no route.
};

std::vector<CapabilityRoute> route_capabilities(Runtime& runtime, const Preference& preference);

// For diagnose(). A worker that does not start is one of the facts.
EngineFacts gather_facts(Runtime& runtime, const std::string& engine);

// MLX is left out where no request would take it unasked, unless `every_engine`.
MachineFacts gather_facts(Runtime& runtime, const Preference& preference, bool every_engine);

}  // namespace kinevox
